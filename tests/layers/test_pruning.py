"""Consolidation prunes only what was declared, or plainly is, a passing task."""

import pytest
from layer_support import configure, contents

from graphkb.layers.model import Card
from graphkb.layers.rules import filing

FACTS = [
    "Maria speaks Portuguese",
    "Der Server steht in Frankfurt",
    "会议室在三楼",
    "Allergic to peanuts",
    "Ingrid is working on her thesis",
    "Currently living in Lisbon",
    "The todo app belongs to Noor",
    "Todo el equipo trabaja desde Madrid",
    "WIP limit of three per person",
    "Testing happens on the staging cluster",
    "Reviewing takes two days",
    "I'm working on my Spanish",
    "Working on the till. Piet speaks Dutch.",
    "Oslo sits halfway between the two offices",
    "Checking account number: 12345678 at Chase",
    "Testing environment URL: https://staging.acme.io",
    "Reviewing policy: two approvals per PR",
    "Editing style: Oxford comma",
    "Updating the firmware bricks the router",
    "Fixing the cache broke tests",
    "Working on the roof voids the warranty",
    "I'm working on a PhD in marine biology at Leiden",
    "Currently working on a novel",
    "I am about to turn 40",
    "Left off the guest list: Uncle Bob",
    "Next: the shop where Mum buys jeans",
    "The divorce is in progress",
    "TODO: renew passport by March 2028",
    "TODO: book the ferry in June",
    "TODO: ring the vet. Rex reacts to penicillin",
]
TASKS = [
    "TODO: rename the till module",
    "TODO call the supplier",
    "- [ ] order paper rolls",
    "Working on the checkout form",
    "Currently refactoring the parser",
    "I'm debugging the login page",
    "Next step: wire up the printer",
]


@pytest.fixture
def kit(door, clock):
    configure("consolidation: {auto: false}")
    return door("memorykit")


def kept(kit):
    return sorted(each["what"] for each in contents(kit))


def test_only_the_writers_own_work_of_the_moment_is_plainly_a_task():
    assert [text for text in FACTS + TASKS if filing.is_passing_task(Card("", text))] == TASKS


@pytest.mark.slow
@pytest.mark.compat
def test_facts_outlast_the_week_and_tasks_do_not(kit, clock):
    for text in FACTS + TASKS:
        assert kit("store_memory", content=text)["stored"]
    kit("store_memory", content="Parked on level three", layer="working")
    clock.advance(8)
    assert kit("consolidate")["pruned"] == len(TASKS) + 1
    assert kept(kit) == sorted(FACTS)
    assert "working" not in kit("list_memories")["project"]


@pytest.mark.compat
def test_a_full_working_layer_loses_no_fact(kit):
    configure("working: {max_entries: 1}")
    for text in FACTS[:4]:
        kit("store_memory", content=text)
    kit("consolidate")
    assert kept(kit) == sorted(FACTS[:4])


@pytest.mark.compat
def test_what_an_earlier_release_filed_is_judged_by_its_wording(kit, clock, monkeypatch):
    with monkeypatch.context() as earlier:  # which did not record who chose the layer
        earlier.setattr("graphkb.layers.entries.DECLARED", "unknown", raising=False)
        for text in (FACTS[0], FACTS[1], TASKS[0]):
            kit("store_memory", content=text)
        kit("store_memory", content="The van is on level three", layer="working")
    clock.advance(8)
    kit("consolidate")
    assert kept(kit) == sorted(FACTS[:2])
