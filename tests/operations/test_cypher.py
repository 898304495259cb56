import json
from datetime import UTC, date, datetime

import pytest

import graphkb
from graphkb import config
from graphkb.model.rows import CLOSED_STATUSES
from graphkb.operations import cypher
from graphkb.store.user_cypher import guard

pytestmark = pytest.mark.storage

NOON = datetime(2026, 3, 4, 12, tzinfo=UTC)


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
    assert result.rows == [[text, ["a,b", "[c]"], NOON, None, [], "links_to", "page"]]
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
        guard.check(query)


def test_refused_words_are_fine_as_text_and_names(kb):
    query = "WITH {load: 'DELETE; it\\'s', b: $set} AS m /* CREATE */ RETURN m.load AS `copy`, m.b // DROP"
    assert kb.cypher(query, {"set": "CALL"}).rows == [["DELETE; it's", "CALL"]]


def test_a_parameter_may_have_any_name(kb):
    values = {"start": 1, "end": 2, "Order": 3, "my list": [4], "spare": 5}
    found = kb.cypher("RETURN $start, $end, $`end` + 1 AS next, $Order, $`my list`, '$end' AS text", values)
    assert found.rows == [[1, 2, 3, 3, [4], "$end"]]


def test_the_engine_refuses_a_write_that_passed_the_guard(kb, monkeypatch):
    monkeypatch.setattr(cypher.guard, "check", lambda query: query)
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


@pytest.mark.parametrize("query", ["MATCH (n:Person) RETURN n", "MATCH (m:Memory) RETURN m.content", "MATCH (n"])
def test_an_error_shows_the_schema(kb, query):
    with pytest.raises(graphkb.QueryError) as raised:
        kb.cypher(query)
    for part in (
        "Memory, Document, Source, Entity",
        "{id, title, name,",
        "tags STRING[]",
        "[:ABOUT]",
        "[:LINK {id, type",
    ):
        assert part in str(raised.value)


def test_a_large_result_is_cut_in_the_reply_and_whole_in_pandas(kb):
    result = kb.cypher("UNWIND range(1, 5000) AS n RETURN n")
    assert result.size() < 8000
    assert (len(result.rows) + result.omitted, "SKIP" in result.note) == (5000, True)
    assert list(result.to_pandas()["n"]) == list(range(1, 5001))
    wide = kb.cypher("RETURN repeat('x', 50000), range(1, 50000)")
    assert (wide.size() < 8000, len(wide.rows), "cut" in wide.note) == (True, 1, True)


def test_a_reply_with_very_many_columns_stays_small(kb):
    many = kb.cypher("RETURN " + ",".join(f"{number}e0" for number in range(1200)))
    assert (many.size() < 8000, len(many.columns) + many.omitted_columns) == (True, 1200)
    assert (many.rows, "fewer columns" in many.note) == ([list(range(len(many.columns)))], True)
    assert many.to_pandas().shape == (1, 1200)
    long_name = kb.cypher(f"RETURN 1 AS {'x' * 9000} LIMIT 0")
    assert (long_name.size() < 8000, list(long_name.to_pandas())) == (True, ["x" * 9000])


def test_times_are_aware_in_python_and_iso_text_in_json(kb, clock, time_zone):
    time_zone("JST-9")
    kb.remember("Note", expires="2026-05-01T10:00:00.25+02:00")
    result = kb.cypher("MATCH (m:Memory) RETURN m.expires_at AS until, [m.created_at], date('2026-01-02'), m")
    until = datetime(2026, 5, 1, 8, 0, 0, 250_000, UTC)
    assert [*result.rows[0][:3], result.rows[0][3]["created_at"]] == [until, [NOON], date(2026, 1, 2), NOON]
    assert json.loads(result.to_json())["rows"][0][:3] == [
        "2026-05-01T08:00:00.250000Z",
        ["2026-03-04T12:00:00Z"],
        "2026-01-02",
    ]
    column = result.to_pandas()["until"]
    assert (str(column.dt.tz), column[0]) == ("UTC", until)
    assert "…" in kb.cypher("MATCH (m:Memory) UNWIND range(1, 900) AS n RETURN collect(m.created_at)").rows[0][0]


@pytest.mark.slow
def test_nodes_edges_and_paths_keep_their_ids(kb, clock):
    memory = kb.remember("Note", about=["Ada"]).id
    kb.remember("Other", about=["Bo"])
    link = kb.link("Ada", "Bo", "knows")
    ada, bo = link.source, link.target
    about = {"_label": "ABOUT", "source": memory, "target": ada}
    knows = {"_label": "LINK", "source": ada, "target": bo, "id": link.id, "type": "knows"}
    knows |= {"author": "default", "created_at": NOON}
    edge = kb.cypher("MATCH (:Entity {name: 'Bo'})-[l:LINK]-() RETURN l")
    assert (edge.rows, edge.node_ids()) == ([[knows]], [ada, bo])
    result = kb.cypher("MATCH p = (:Entity {name: 'Bo'})-[* SHORTEST 1..3]-(:Memory {text: 'Note'}) RETURN p")
    ((path,),) = result.rows
    assert [(node["_label"], node["id"]) for node in path["_nodes"]] == [
        ("Entity", bo),
        ("Entity", ada),
        ("Memory", memory),
    ]
    assert (path["_rels"], result.node_ids()) == ([knows, about], [bo, ada, memory])
    cut = kb.cypher("MATCH (e:Entity)-[l:LINK]->() RETURN {who: [e.id]}, l.id, e.name", max_tokens=1)
    assert (cut.rows, cut.node_ids()) == ([], [ada])


@pytest.fixture
def shop(kb):
    kb.remember("Ada leads billing", about=["Ada", "Billing"], tags=["money"])
    kb.remember("Send invoices", about=["Billing"], type="task", expires="30d")
    kb.remember("Alone")
    kb.remember("Bo is new", about=["Bo"])
    kb.link("Bo", "Ada", "reports_to")
    return kb


VALUES = {"tag": "money", "name": "Ada", "source": "Bo", "target": "Billing"}


@pytest.mark.slow
def test_each_named_query_finds_something_by_name_and_when_pasted(shop):
    shop.remember("Rent is due on the third", replaces=shop.remember("Rent is due on the first").id)
    file = (config.bundled("cypher") / "explore.cypher").read_text(encoding="utf-8")
    pasted = dict(block.split("\n", 1) for block in file.split("// name: ")[1:])
    listed = shop.cypher("queries").rows
    assert [name for name, _, _ in listed] == list(pasted)
    for name, parameters, description in listed:
        given = {each: VALUES[each] for each in parameters}
        found = shop.cypher(name, given).rows
        assert found and description.endswith("."), name
        assert shop.cypher(pasted[name], given).rows == found


@pytest.mark.slow
def test_named_queries_answer_their_questions(shop):
    def column(name, *columns):
        return shop.cypher(name, VALUES).to_pandas()[list(columns)].values.tolist()

    assert column("hubs", "title", "connections") == [["Ada", 2], ["Billing", 2], ["Bo", 2]]
    assert column("orphans", "title") == [["Alone"]]
    assert sorted(column("Neighbours", "title", "type", "direction")) == [
        ["Ada leads billing", "about", "in"],
        ["Bo", "reports_to", "in"],
    ]
    assert column("shortest-path", "titles") == [[["Bo", "Ada", "Ada leads billing", "Billing"]]]
    for status in CLOSED_STATUSES:
        shop.update(shop.remember(f"Task {status}", type="task", force=True).id, status=status)
    assert column(" open_tasks; ", "title") == [["Send invoices"]]


@pytest.mark.parametrize("name", ["hub", "all_nodes", "CHECKPOINT"])
def test_an_unknown_name_lists_the_named_queries(kb, name):
    with pytest.raises(graphkb.QueryError, match=r"No query is named .* tagged\(tag\): The nodes that have a tag"):
        kb.cypher(name)


def test_a_named_query_says_which_parameter_it_lacks(kb):
    with pytest.raises(graphkb.QueryError, match="parameter 'tag'"):
        kb.cypher("tagged")


@pytest.mark.slow
def test_a_query_as_of_a_time_sees_the_graph_as_it_stood(kb, clock):
    first = kb.remember("Tea", about=["Ada"])
    kb.remember("Offer", expires="2026-03-06T00:00Z")
    clock.advance(1)
    kb.update(first.id, text="Green tea")
    clock.advance(2)
    kb.forget("Ada")
    kb.remember("Coffee")
    kb.in_project("other").remember("Elsewhere")
    expected = {
        "2026-03-04T12:00:00Z": ["Ada", "Offer", "Tea"],
        "1d": ["Ada", "Green tea"],
        "2026-03-04T11:59:59Z": [],
        "2d ago": ["Ada", "Green tea", "Offer"],
        None: ["Coffee"],
        "2030-01-01": ["Coffee"],
    }
    query = "MATCH (n) RETURN n.title ORDER BY n.title"
    for as_of, titles in expected.items():
        assert [title for (title,) in kb.cypher(query, as_of=as_of).rows] == titles
        assert not as_of or sorted(title for _, title in kb.as_of(as_of).to_networkx().nodes(data="title")) == titles
    with pytest.raises(graphkb.InvalidArgument, match="as_of"):
        kb.cypher(query, as_of="once")
