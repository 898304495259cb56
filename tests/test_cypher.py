import psutil
import pytest

import graphkb
from graphkb.operations import cypher
from graphkb.rules import cypher_guard
from graphkb.store import sandbox


def test_a_query_sees_the_live_graph_of_its_project_with_plain_columns(kb, docs, clock):
    text = '007\r\n"quoted" \\'
    kb.remember(text, about="Orla", tags=["a,b", "[c]"])
    kb.ingest(docs({"page.md": "[[Orla]] [[Nowhere]]"}))
    kb.forget(kb.remember("Forgotten", about="Orla").id)
    kb.in_project("other").remember("Elsewhere")
    query = """MATCH (m:Memory)-[:ABOUT]->(e:Entity {name: $name})<-[l:LINK]-(d:Document)
               RETURN m.text AS text, m.tags, m.created_at, m.status, d.tags, l.type, d.title;"""
    result = kb.cypher(query, {"name": "Orla"})
    assert result.columns[:2] == ["text", "m.tags"]
    assert result.rows == [[text, ["a,b", "[c]"], "2026-03-04T12:00:00Z", None, [], "links_to", "page"]]
    assert kb.cypher("MATCH (n) RETURN count(*), sum(n.version)").rows == [[3, 3]]


def test_an_empty_store_answers(kb):
    assert kb.cypher("MATCH (n)-[e]->(m) RETURN n, e").model_dump(exclude_defaults=True) == {
        "columns": ["n", "e"],
        "rows": [],
    }


@pytest.mark.parametrize(
    "query",
    [
        *("CREATE (:Entity {id: 'x'})", "MATCH (n) DETACH DELETE n", "match (n) set n.text = ''", "DROP TABLE LINK"),
        *(
            "LOAD FROM 'a.csv' RETURN *",
            "WITH 1 AS x LOAD FROM 'a.csv' RETURN *",
            "UNWIND [1] AS x WITH x LIMIT 1LOAD FROM 'a'",
        ),
        *("COPY (RETURN 1) TO 'a.csv'", "EXPORT DATABASE 'a'", "INSTALL json", "ATTACH 'a' AS b", "CALL timeout=0"),
        *("RETURN 1; RETURN 2", "COMMIT", "RETURN 'open", "/* x **/ CALL show_tables() RETURN *", "", "// nothing"),
        "RETURN " + "[" * 1000,
    ],
    ids=lambda query: query[:30],
)
def test_anything_but_reading_is_refused_before_the_engine_sees_it(query):
    with pytest.raises(graphkb.QueryError):
        cypher_guard.check(query)


def test_refused_words_are_fine_as_text_and_names(kb):
    query = "WITH {load: 'DELETE; it\\'s', b: $set} AS m /* CREATE */ RETURN m.load AS `copy`, m.b // DROP"
    assert kb.cypher(query, {"set": "CALL"}).rows == [["DELETE; it's", "CALL"]]


def test_the_engine_refuses_a_write_that_passed_the_guard(kb, monkeypatch):
    monkeypatch.setattr(cypher.cypher_guard, "check", lambda query: query)
    with pytest.raises(graphkb.QueryError, match="read-only"):
        kb.cypher("CREATE (:Entity {id: 'x'})")


@pytest.mark.parametrize(
    ("query", "cause"),
    [("MATCH (n:Person) RETURN n", "Person"), ("MATCH (n RETURN n", "Parser"), ("RETURN $absent", "absent")],
)
def test_a_mistake_is_explained_in_one_line(kb, query, cause):
    with pytest.raises(graphkb.QueryError, match=cause) as raised:
        kb.cypher(query)
    assert "\n" not in str(raised.value)


def test_a_runaway_query_is_stopped_and_leaves_nothing_behind(kb, store, monkeypatch):
    monkeypatch.setattr(sandbox, "DEADLINE_SECONDS", 0.5)
    kb.remember("Note", about=[f"E{number}" for number in range(200)])
    with pytest.raises(graphkb.QueryError, match=r"stopped after 0\.5 seconds"):
        kb.cypher("MATCH (a), (b), (c), (d), (e) WHERE a.id + b.id + c.id = d.id + e.id RETURN count(*)")
    assert [child for child in psutil.Process().children() if "graphkb.store.sandbox" in child.cmdline()] == []
    assert list(store.glob("cache/*/scratch/*")) == []
    assert kb.cypher("MATCH (n) RETURN count(*)").rows == [[201]]


def test_an_engine_crash_costs_only_that_query(kb, monkeypatch):
    monkeypatch.setattr(cypher.cypher_guard, "check", lambda query: query)
    monkeypatch.setattr(
        sandbox, "_wait", lambda child, wait=sandbox._wait: (child.stdout.peek(), child.kill(), wait(child))
    )
    with pytest.raises(graphkb.QueryError, match="crashed"):
        kb.cypher("UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b RETURN sum(a * b)")
    assert kb.remember("Still here").status == "stored"


def test_a_large_result_is_cut_in_the_reply_and_whole_in_pandas(kb):
    result = kb.cypher("UNWIND range(1, 5000) AS n RETURN n")
    assert result.size() < 8000
    assert (len(result.rows) + result.omitted, "SKIP" in result.note) == (5000, True)
    assert list(result.to_pandas()["n"]) == list(range(1, 5001))
    wide = kb.cypher("RETURN repeat('x', 50000), range(1, 50000)")
    assert (wide.size() < 8000, len(wide.rows), "cut" in wide.note) == (True, 1, True)
