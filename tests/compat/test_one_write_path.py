"""Whichever door writes, the same thing happens."""

import pytest
from support import edges, entity, memory_texts

import graphkb

pytestmark = [pytest.mark.compat, pytest.mark.slow]

FACT = "We decided that the till depends on the printer, because receipts are required by law"
STATED = ("Till", "depends", "Printer")


@pytest.fixture
def kb(store):
    with graphkb.open(store, "global") as opened:
        yield opened


@pytest.fixture
def stored(door, kb):
    """Stores a fact that states a link through MemoryKit's tools. Returns those, and the memory's id."""
    tools = door("memorykit")
    entities = [{"name": "Till", "type": "device", "relationships": ["depends on Printer"]}]
    tools("store_memory", content=FACT, layer="facts", scope="global", entities=entities)
    assert STATED in edges(kb)
    return tools, kb.recall("receipts").hits[0].id


@pytest.mark.parametrize("forgotten", ["memory", "its correction"])
def test_a_link_goes_and_comes_back_with_the_memory_that_states_it(stored, kb, forgotten):
    _, memory = stored
    if forgotten != "memory":
        memory = kb.remember("The till depends on the printer for labels too", replaces=[memory]).id
        assert STATED in edges(kb)
    kb.forget([memory])
    assert STATED not in edges(kb)
    kb.update(memory, restore=1)
    assert STATED in edges(kb)


def test_undoing_a_correction_keeps_the_link(stored, kb):
    kb.remember("The till depends on the printer for labels too", replaces=[stored[1]])
    kb.undo(kb.changes()[0])
    assert (memory_texts(kb), STATED in edges(kb)) == ([FACT], True)


def test_fix_gives_a_memory_about_nobody_to_nobody(door, kb):
    door("official")("create_entities", entities=[entity(name, "person", "Likes tea") for name in ("Ann", "Bob")])
    door("kb-server")("memory_store", content="Likes tea", project_id="global")
    assert kb.lint(fix=True).fixed["duplicates"] == 0


@pytest.mark.parametrize("corrector", ["native", "j5ed"])
def test_a_correction_keeps_the_layer_and_the_importance(stored, door, kb, corrector):
    _, memory = stored
    query = "MATCH (m:Memory) RETURN m.layer, m.importance"
    before, text = kb.cypher(query).rows, "The till prints no receipts any more"
    if corrector == "native":
        kb.remember(text, replaces=[memory])
    else:
        j5ed = door("j5ed")
        (old,) = j5ed("entity_history", entityName="Till")
        j5ed("supersede", observationId=old["id"], newContent=text, rationale="Changed")
    assert (memory_texts(kb), kb.cypher(query).rows) == ([text], before)
    assert before[0][0] == "facts"


def test_a_correction_stays_in_its_scope(door, kb):
    tools = door("kb-server")
    tools("memory_store", content="Standup is at 09:30", project_id="shop", scope="team")
    shop = kb.in_project("shop")
    shop.remember("Standup is at 10:15", replaces=[shop.recall("standup").hits[0].id])
    assert [each["content"] for each in tools("memory_search", query="Standup", project_id="shop", scope="team")] == [
        "Standup is at 10:15"
    ]


@pytest.mark.parametrize("profile", ["hyperkb", "kb-server"])
def test_lint_merges_a_text_that_was_written_twice(door, kb, profile):
    tools, text = door(profile), "The oven is serviced in May"
    kb.topics.create("bakery.ovens")
    for _ in range(2):
        if profile == "hyperkb":
            tools("hkb_add", content=text, to="bakery.ovens")
        else:
            tools("memory_store", content=text, project_id="global")
    assert [len(each.ids) for each in kb.lint().duplicates] == [2]
    assert (kb.lint(fix=True).fixed["duplicates"], memory_texts(kb)) == (1, [text])


def test_lint_keeps_the_same_words_on_other_subjects_days_or_scopes(door, kb):
    door("official")("create_entities", entities=[entity(name, "oven", "Is new") for name in "AB"])
    kb.topics.create("bakery.log")
    for day in (1, 2):
        kb.topics.add("Cleaned the oven", "bakery.log", epoch=1_700_000_000 + day * 86_400)
        kb.remember("Watered the basil", created_at=f"2026-01-0{day}")
    assert kb.lint().duplicates == []
    for scope in ("home", "work"):
        door("kb-server")("memory_store", content="Ask Orla first", project_id="global", scope=scope)
    fixed = kb.lint(fix=True)
    assert (fixed.fixed["duplicates"], [each.text for each in fixed.duplicates]) == (0, ["Ask Orla first"])
