"""What j5ed has beyond the shared tools: tags, indexes, tiers, history and owners."""

import pytest
from support import ToolError, entity, relation

import graphkb

pytestmark = [pytest.mark.compat, pytest.mark.storage]

NOON, NEXT_DAY = "2026-03-04T12:00:00.000Z", "2026-03-05T12:00:00.000Z"


@pytest.fixture
def planner(door, clock, monkeypatch):
    monkeypatch.setenv("AGENT_READ_GRANTS", " planner : surveyor ,malformed, :x, surveyor:clerk")
    monkeypatch.setenv("DEFAULT_AGENT_ID", "planner")
    return door("j5ed")


def names(call):
    return [each["name"] for each in call("read_graph", force=True)["entities"]]


def test_tags_are_generated_never_stored_and_never_searched(planner):
    noor = planner.as_("planner", "noor")
    (created,) = noor("create_entities", entities=[entity("Pier", "part", "authored_by:forged", "Old", "user_id:eli")])
    assert created["observations"] == ["Old", "authored_by:planner", f"authored_at:{NOON}", "user_id:noor"]
    assert noor("open_nodes", names=["Pier"])["entities"] == [created]
    (added,) = noor("add_observations", observations=[{"entityName": "Pier", "contents": ["New", "authored_at:1"]}])
    assert added["addedObservations"] == ["New", "authored_by:planner", "user_id:noor", f"authored_at:{NOON}"]
    assert noor("search_nodes", query="authored planner 2026 noor")["tiers"] == []


def test_read_graph_lists_the_indexes_first(planner):
    observations = ["canonical_name:Old", "status:open", "note: " + "x" * 130, "canonical_name:  Bridges "]
    planner(
        "create_entities", entities=[entity("B", "Topic-INDEX", *observations), entity("ROOT_INDEX"), entity("a_index")]
    )
    planner("create_relations", relations=[relation("B", "ROOT_INDEX", "indexed_in"), relation("a_index", "B")])
    summary = planner("read_graph")
    assert "force" in summary.pop("reason")
    assert summary == {
        "status": "summary",
        "indices": [
            {"name": "B", "type": "Topic-INDEX", "canonicalName": "Bridges", "summary": "note: " + "x" * 114 + "..."},
            {"name": "ROOT_INDEX", "type": "thing"},
        ],
        "indexRelations": [relation("B", "ROOT_INDEX", "indexed_in")],
        "counts": {"total_entities": 3, "total_relations": 2, "indices_returned": 2},
        "drill_down": {
            "specific_entity": "open_nodes(['entity_name'])",
            "search": "search_nodes('query')",
            "full_graph": "read_graph({ force: true })",
        },
    }


@pytest.mark.parametrize("others", [0, 10], ids=["by lookups", "by a scan"])
def test_opening_an_index_leaves_out_what_only_leads_away(planner, others):
    filler = [f"Filler {number}" for number in range(others)]
    planner("create_entities", entities=[entity("I", "index"), *map(entity, ["Member", "Opened", "Away", *filler])])
    inward, between, away = relation("Member", "I", "cites"), relation("I", "Opened"), relation("Opened", "Away")
    planner("create_relations", relations=[inward, between, away, relation("I", "Away")])
    assert planner("open_nodes", names=["I", "Opened", *filler])["relations"] == [inward, between]
    assert planner("open_nodes", names=["Opened", *filler])["relations"] == [between, away]


def test_search_comes_in_ascending_tiers_with_the_best_first_in_each(planner):
    long = "Stone " + "x" * 130
    given = [
        entity("Quarry", "place", "Near the bridge", long),
        entity("Mill", "place", "Has a bridge"),
        entity("Ford", "bridge"),
        entity("Old bridge", "ruin", "A bridge once"),
        entity("ALL_INDEX", "list", "Every bridge"),
        entity("Stone arch", "Bridge"),
    ]
    planner("create_entities", entities=given)
    assert planner("search_nodes", query=" STONE  bridge") == {
        "query": " STONE  bridge",
        "tokens": ["stone", "bridge"],
        "tiers": [
            {
                "matchCount": 1,
                "label": "matches 1 of 2 tokens",
                "entities": [
                    {"name": "ALL_INDEX", "type": "list", "matchedIn": ["observation"], "snippet": "Every bridge"},
                    {"name": "Old bridge", "type": "ruin", "matchedIn": ["name", "observation"]},
                    {"name": "Ford", "type": "bridge", "matchedIn": ["type"]},
                    {"name": "Mill", "type": "place", "matchedIn": ["observation"], "snippet": "Has a bridge"},
                ],
                "total": 4,
                "capped": False,
            },
            {
                "matchCount": 2,
                "label": "matches all 2 tokens",
                "entities": [
                    {"name": "Stone arch", "type": "Bridge", "matchedIn": ["name", "type"]},
                    {"name": "Quarry", "type": "place", "matchedIn": ["observation"], "snippet": long[:120] + "..."},
                ],
                "total": 2,
                "capped": False,
            },
        ],
        "totalMatches": 6,
    }


@pytest.mark.parametrize(
    ("query", "label", "cap"),
    [
        ("it", 'matches "it"', 20),
        (" ", 'matches ""', 20),
        ("it zz", "matches 1 of 2 tokens", 10),
        ("it it", "matches all 2 tokens", 15),
    ],
)
def test_tiers_are_capped_and_counted_in_full(planner, query, label, cap):
    planner("create_entities", entities=[entity(f"item {number}") for number in range(30)])
    (tier,) = planner("search_nodes", query=query)["tiers"]
    assert [each["name"] for each in tier["entities"]] == [f"item {number}" for number in range(cap)]
    assert (tier["label"], tier["total"], tier["capped"]) == (label, 30, True)


def test_superseding_deleting_and_adding_again_are_all_in_history(planner, clock):
    surveyor = planner.as_("surveyor", "noor")
    surveyor("create_entities", entities=[entity("Bridge", "bridge", "3 t", "Green")])
    clock.advance(1)
    assert planner("supersede", observationId=1, newContent="2 t", rationale="rot") == {"newObservationId": 3}
    surveyor("delete_observations", deletions=[{"entityName": "Bridge", "observations": ["Green"]}])
    surveyor("add_observations", observations=[{"entityName": "Bridge", "contents": ["Green"]}])
    history = surveyor("entity_history", entityName="Bridge")
    assert list(history[0]) == [
        *("id", "entity_id", "content", "version", "authored_by", "user_id", "authored_at", "superseded_at"),
        *("superseded_by", "supersede_rationale", "previous_version_id"),
    ]
    assert [list(row.values()) for row in history] == [
        [1, 1, "3 t", 1, "surveyor", "noor", NOON, NEXT_DAY, "planner", "rot", None],
        [2, 1, "Green", 1, "surveyor", "noor", NOON, NEXT_DAY, "surveyor", None, None],
        [3, 1, "2 t", 2, "planner", "noor", NEXT_DAY, None, None, None, 1],
        [4, 1, "Green", 1, "surveyor", "noor", NEXT_DAY, None, None, None, None],
    ]
    assert surveyor("open_nodes", names=["Bridge"])["entities"][0]["observations"][:2] == ["2 t", "Green"]
    assert surveyor("search_nodes", query="3")["totalMatches"] == 0
    surveyor("supersede", observationId=4, newContent="Red", rationale="my own")
    assert surveyor("changes_to_mine") == [
        {
            "entity_name": "Bridge",
            "original_content": "3 t",
            "original_author": "surveyor",
            "original_date": NOON,
            "replaced_with": "2 t",
            "changed_by": "planner",
            "changed_at": NEXT_DAY,
            "rationale": "rot",
        }
    ]
    assert (planner("changes_to_mine"), planner("entity_history", entityName="Unknown")) == ([], [])
    for number, message in ((1, "Observation 1 is already superseded"), (99, "Observation 99 not found")):
        with pytest.raises(ToolError, match=f"^{message}$"):
            planner("supersede", observationId=number, newContent="x", rationale="y")
    surveyor("delete_entities", entityNames=["Bridge"])
    assert len(surveyor("entity_history", entityName="Bridge")) == 5


def test_comments_count_from_one_stay_with_their_row_and_outlast_a_restore(planner):
    planner("create_entities", entities=[entity("Bridge", "bridge", "a", "b")])
    assert planner("comment", observationId=2, content="First") == {"commentId": 1}
    successor = planner("supersede", observationId=2, newContent="c", rationale="")["newObservationId"]
    assert planner("comment", observationId=2, content="On a dead row") == {"commentId": 2}
    with graphkb.open() as kb:
        kb.update(kb.history(kb.recall("c").hits[0].id).replaces[0].id, restore=1)
    assert planner("observation_comments", observationId=2) == [
        {"id": number, "observation_id": 2, "content": text, "authored_by": "planner", "authored_at": NOON}
        for number, text in ((1, "First"), (2, "On a dead row"))
    ]
    assert [planner("observation_comments", observationId=number) for number in (successor, 99)] == [[], []]
    with pytest.raises(ToolError, match="not found"):
        planner("comment", observationId=99, content="x")


def test_a_memory_from_another_door_has_a_number_too(planner):
    with graphkb.open(agent="planner") as kb:
        kb.remember("Native", about="Bridge")
        (row,) = planner("entity_history", entityName="Bridge")
        planner("supersede", observationId=row["id"], newContent="Corrected", rationale="why")
        assert [each.text for each in kb.open_nodes("Bridge").nodes[0].memories] == ["Corrected"]


def test_grants_go_one_way_and_are_not_passed_on(planner):
    agents = [planner, planner.as_("surveyor"), planner.as_("clerk")]
    for number, agent in enumerate(agents):
        agent("create_entities", entities=[entity(f"E{number}")])
    assert [names(agent) for agent in agents] == [["E0", "E1"], ["E1", "E2"], ["E2"]]


def test_a_user_sees_their_own_and_the_shared_and_the_entity_is_the_unit(planner):
    noor, eli = planner.as_("planner", "noor"), planner.as_("planner", "eli")
    planner("create_entities", entities=[entity("Shared")])
    noor("create_entities", entities=[entity("Notes", "note", "Noor's")])
    noor("add_observations", observations=[{"entityName": "Shared", "contents": ["From Noor"]}])
    assert (names(noor), names(eli)) == (["Shared", "Notes"], ["Shared"])
    assert eli("open_nodes", names=["Shared"])["entities"][0]["observations"][0] == "From Noor"
    assert eli("create_entities", entities=[entity("Notes", "note", "Eli's")])  # a hidden namesake is no obstacle
    assert [each["observations"][0] for each in planner("open_nodes", names=["Notes"])["entities"]] == [
        "Noor's",
        "Eli's",
    ]
    planner("delete_observations", deletions=[{"entityName": "Notes", "observations": ["Noor's"]}])
    history = planner("entity_history", entityName="Notes")
    assert [(row["content"], row["superseded_by"]) for row in history] == [("Noor's", "planner"), ("Eli's", None)]


def test_no_tool_reaches_an_entity_that_the_caller_may_not_read(planner):
    planner("create_entities", entities=[entity("Secret", "plan", "Hidden")])
    planner("comment", observationId=1, content="Hidden too")
    surveyor = planner.as_("surveyor")
    surveyor("create_entities", entities=[entity("Open")])
    planner("create_relations", relations=[relation("Secret", "Open"), relation("Open", "Secret")])
    before = planner("read_graph", force=True)
    assert len(before["relations"]) == 2

    assert surveyor("entity_history", entityName="Secret") == surveyor("observation_comments", observationId=1) == []
    assert surveyor("open_nodes", names=["Open", "Secret"])["relations"] == []
    assert surveyor("create_relations", relations=[relation("Open", "Secret", "spies")]) == []
    for tool, arguments in (
        ("supersede", {"observationId": 1, "newContent": "x", "rationale": "y"}),
        ("comment", {"observationId": 1, "content": "x"}),
        ("add_observations", {"observations": [{"entityName": "Secret", "contents": ["x"]}]}),
    ):
        with pytest.raises(ToolError, match="not found"):
            surveyor(tool, **arguments)
    surveyor("delete_entities", entityNames=["Secret"])
    assert planner("read_graph", force=True) == before


@pytest.mark.slow
def test_a_grant_permits_adding_but_deleting_only_ones_own_work(planner):
    surveyor = planner.as_("surveyor")
    surveyor("create_entities", entities=[entity("Bridge", "bridge", "Theirs"), entity("Pier")])
    surveyor("create_relations", relations=[relation("Bridge", "Pier")])
    before = surveyor("read_graph", force=True)
    planner("add_observations", observations=[{"entityName": "Bridge", "contents": ["Mine"]}])
    planner("create_relations", relations=[relation("Pier", "Bridge")])
    assert surveyor("read_graph", force=True) != before
    planner("delete_observations", deletions=[{"entityName": "Bridge", "observations": ["Theirs", "Mine"]}])
    planner("delete_relations", relations=[relation("Bridge", "Pier"), relation("Pier", "Bridge")])
    assert planner("delete_entities", entityNames=["Bridge"]) == "Entities soft-deleted successfully"
    assert surveyor("read_graph", force=True) == before
