import random
import shutil
from contextlib import suppress

import pytest
from support import SEEDS

import graphkb

pytestmark = pytest.mark.storage

MENTIONS = "MATCH (a)-[:MENTIONS]->(b) RETURN a.id, b.title, b.inferred"


def opened(kb, name):
    (node,) = kb.open_nodes([name], max_tokens=10**6).nodes
    return node


def inferred(kb):
    return sorted(node["title"] for _, node in kb.to_networkx(inferred=True).nodes(data=True) if node.get("inferred"))


def test_a_name_is_found_in_texts_that_are_older_than_it(kb, docs):
    note = kb.remember("We moved the release train to the new build farm")
    kb.ingest(docs({"farm.md": "---\naliases: [Jenkins]\n---\n# Build farm\n"}))
    kb.remember("Leaves on Fridays", about="Release train")
    by_alias = kb.remember("Jenkins needs a restart")
    assert [(each.title, each.inferred) for each in opened(kb, note.id).mentions] == [
        ("Release train", True),
        ("Build farm", True),
    ]
    assert [each.id for each in opened(kb, "farm.md").mentioned_in] == [by_alias.id, note.id]


def test_a_recurring_name_is_an_inferred_entity_in_every_view(kb):
    first = kb.remember("Northwind pins an old version")
    assert kb.open_nodes(["Northwind"]).missing == ["Northwind"]
    second = kb.remember("Our contact at Northwind prefers email")
    entity = opened(kb, "northwind")
    assert (entity.name, entity.inferred) == ("Northwind", True)
    assert [each.id for each in entity.mentioned_in] == [second.id, first.id]
    assert opened(kb, entity.id) == entity
    assert [(each.id, each.inferred) for each in kb.overview().hubs] == [(entity.id, True)]
    assert sorted(kb.cypher(MENTIONS).rows) == sorted([each.id, "Northwind", True] for each in (first, second))
    assert inferred(kb) == ["Northwind"] and entity.id not in kb.to_networkx()
    assert kb.overview().counts["entities"] == 0 and kb.lint().orphans == []


@pytest.mark.parametrize(
    "state",
    [
        lambda kb: kb.remember("Pays late", about="Northwind"),
        lambda kb: kb.update("Northwind", type="customer"),
        lambda kb: kb.link(kb.remember("Invoices go out monthly").id, "Northwind"),
    ],
)
def test_naming_it_in_a_write_states_it_under_the_same_id(kb, state):
    kb.remember("Northwind pins an old version"), kb.remember("Our contact at Northwind prefers email")
    before = opened(kb, "Northwind")
    state(kb)
    after = opened(kb, "Northwind")
    assert (after.id, after.inferred, after.mentioned_in) == (before.id, False, before.mentioned_in)


def test_a_forgotten_one_is_not_inferred_again(kb):
    kb.remember("Northwind pins an old version"), kb.remember("Our contact at Northwind prefers email")
    kb.forget("Northwind")
    kb.remember("We wrote to Northwind today")
    assert inferred(kb) == [] and kb.overview().counts["memories"] == 3


@pytest.mark.compat
def test_the_replaced_servers_show_nothing_inferred(kb, door):
    kb.remember("Northwind pins an old version"), kb.remember("Our contact at Northwind prefers email")
    assert door("official", project="shop")("read_graph") == {"entities": [], "relations": []}


NAMES = ["Kestrel", "Osprey Labs", "lib/feed.py", "MAX_ROWS", "Merlin", "the Zurich office"]


def by_lookups(kb):
    """Every mention as `open_nodes` finds it in the index, from the text's end and from the name's."""
    stated = kb.to_networkx()
    known = {(source, target) for source, target in stated.edges()}
    known |= {(target, source) for source, target in known}
    forward = {(node, each.id) for node in stated for each in opened(kb, node).mentions}
    ends = {*stated, *(target for _, target in forward)}
    return forward, {(each.id, end) for end in ends for each in opened(kb, end).mentioned_in}, known


def by_cypher(kb):
    return {tuple(row) for row in kb.cypher("MATCH (a)-[:MENTIONS]->(b) RETURN a.id, b.id", max_tokens=10**6).rows}


def by_network(kb):
    return {(a, b) for a, b, kind in kb.to_networkx(inferred=True).edges(data="type") if kind == "mentions"}


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_mentions_kept_up_step_by_step_are_those_built_from_nothing(seed, store, docs, clock):
    chosen, seen = random.Random(seed), set()
    with graphkb.open(store, "shop", agent="ada") as kb, graphkb.open(store, "shop", agent="bo") as other:
        memories = [kb.remember("We began").id]

        def text():
            return f"We asked {chosen.choice(NAMES)} about {chosen.choice(NAMES)} on day {chosen.randrange(999)}"

        def remember(**more):
            memories.append(kb.remember(text(), force=True, **more).id)

        steps = [
            *[remember] * 4,
            lambda: remember(about=chosen.choice(NAMES[:3])),
            lambda: remember(replaces=chosen.choice(memories)),
            lambda: remember(expires="1d"),
            lambda: clock.advance(1),
            lambda: kb.update(chosen.choice(memories), text()),
            lambda: kb.forget(chosen.choice([*memories, *NAMES])),
            lambda: kb.update(chosen.choice([*memories, *NAMES]), restore=1),
            lambda: kb.update(chosen.choice(NAMES), name=chosen.choice(["Merlin", "Falcon"])),
            lambda: kb.update(chosen.choice(NAMES), merge_into=chosen.choice(NAMES)),
            lambda: kb.ingest(docs({f"{chosen.choice('ab')}.md": f"# {chosen.choice(NAMES)}\n\n{text()}"})),
            lambda: other.remember(f"{text()}, says Hiddenworth", about=chosen.choice(NAMES), force=True),
            lambda: kb.in_project("other").remember(f"{text()}, says Hiddenworth", force=True),
        ]
        for number in range(70):
            with suppress(graphkb.NotFound, graphkb.InvalidArgument):
                chosen.choice(steps)()
            seen |= (kept := by_cypher(kb))
            assert kept == by_network(kb), f"step {number}"
            assert "Hiddenworth" not in inferred(kb) and kb.open_nodes(["Hiddenworth"]).nodes == []
            if number % 10 == 9:
                forward, backward, stated = by_lookups(kb)
                assert forward - stated == backward - stated == kept - stated, f"step {number}"
    shutil.rmtree(store / "cache")
    with graphkb.open(store, "shop", agent="ada") as kb:
        assert by_cypher(kb) == kept and by_lookups(kb)[0] == forward
    assert len(seen) > 20


def test_a_name_must_recur_in_what_the_caller_sees(store):
    with graphkb.open(store, "shop", agent="ada") as ada, graphkb.open(store, "shop", agent="bo") as bo:
        note = ada.remember("We may buy Kestrel")
        bo.remember("We may sell to Kestrel", about="Kestrel")
        ada.in_project("other").remember("We met Kestrel")
        assert (opened(ada, note.id).mentions, by_cypher(ada), ada.open_nodes(["Kestrel"]).nodes) == ([], set(), [])


@pytest.mark.slow
def test_nothing_inferred_or_inherited_survives_a_purge(kb, store):
    old = kb.remember("The safe is with Vexillor")
    kb.remember("It has moved to the cellar", replaces=old.id)
    kb.remember("We owe Vexillor a visit"), kb.remember("The keys are with Vexillor too")
    assert inferred(kb) == ["Vexillor"] and by_cypher(kb)
    kb.purge(text="Vexillor")
    assert (inferred(kb), by_cypher(kb), kb.recall("Vexillor").hits) == ([], set(), [])
    assert [file for file in store.rglob("*") if file.is_file() and b"vexillor" in file.read_bytes().lower()] == []
