"""The routes of mcp-kb-server's dashboard, and its ways of starting one, over real HTTP."""

import html
import json
from functools import partial
from pathlib import Path

import pytest
from dashboard_support import Web, dashboard
from made_up_keys import Keys
from ports import free_ports
from support import RawServer, texts

import graphkb
from graphkb.server import tokens

pytestmark = [pytest.mark.compat, pytest.mark.storage, pytest.mark.slow]

NOON = "2026-03-04T12:00:00.000Z"
OK = {"ok": True}


@pytest.fixture
def web():
    with dashboard() as opened:
        yield opened


@pytest.fixture
def call(door):
    return partial(door("kb-server"), project_id="shop")


def titles(found):
    return [each["title"] for each in found["items"]]


def projects(web):
    return [(each["project_id"], each["total_entries"]) for each in web.get("/api/projects")]


def undo(web, number):
    return web.write("POST", f"/api/changes/{number}/undo")


def test_documents_are_added_paged_searched_edited_and_deleted(web, call):
    document = {"title": "Tides", "content": "Lunar pull", "source": "sea.md", "project_id": "shop"}
    assert web.write("POST", "/api/kb", document) == (201, OK)
    assert web.write("POST", "/api/kb", {"title": "Loose", "project_id": ""}) == (201, OK)
    many = [{"title": f"Page {number}", "content": "x"} for number in range(205)]
    assert web.write("POST", "/api/kb/import", {"project_id": "many", "docs": many}) == (201, OK | {"count": 205})

    listed = {"items": [{"id": 1, "title": "Tides", "source": "sea.md"}], "total": 1}
    assert web.get("/api/kb", project_id="shop") == web.get("/api/kb", q="lun") == listed
    assert web.get("/api/kb/2") == {"id": 2, "title": "Loose", "content": "", "source": ""}
    assert (len(titles(web.get("/api/kb"))), web.get("/api/kb", project_id="")["total"]) == (30, 207)
    assert len(titles(web.get("/api/kb", limit=999))) == 200
    assert titles(web.get("/api/kb", project_id="many", limit=2, offset=1)) == ["Page 203", "Page 202"]

    assert web.write("PUT", "/api/kb/1", {"title": "Waves", "content": "Wind"}) == (200, OK)
    assert call("kb_get", id=1) == {"id": 1, "title": "Waves", "content": "Wind", "source": "sea.md"}
    assert web.write("DELETE", "/api/kb/1") == (200, OK)
    for method in ("GET", "PUT", "DELETE"):
        assert web.refusal(method, "/api/kb/1", {"title": "x"})[0] == 404


def test_memories_sources_links_and_lint_have_their_shapes(web, call, clock):
    first = call("memory_store", content="Plain")["id"]
    second = call("memory_store", content="Tagged", scope="notes", tags=["a"])["id"]
    (source,) = call("source_ingest", files=[{"filename": "Log.txt", "content": "High tide at noon"}])["ingested"]
    link = call("wiki_link", source_id=first, target_id="9", source_type="memory", target_type="kb")["id"]

    assert web.get("/api/memory", project_id="shop") == {
        "items": [
            {"id": second, "scope": "notes", "content": "Tagged", "tags": ["a"], "created_at": NOON},
            {"id": first, "scope": "default", "content": "Plain", "tags": [], "created_at": NOON},
        ],
        "total": 2,
    }
    assert web.get("/api/sources", project_id="shop") == {"items": [source], "total": 1}
    assert web.get("/api/sources", project_id="shop", q="tide")["items"] == call("source_search", query="tide")
    assert web.get(f"/api/sources/{source['id']}") == call("source_get", id=source["id"]) | {"project_id": "shop"}
    assert web.get("/api/links", project_id="shop", entry_id=first) == call("wiki_links", entry_id=first)
    clock.advance(91)
    found = web.get("/api/lint", project_id="shop")
    assert list(found) == ["orphan_memory", "broken_links", "stale_sources", "summary"]
    assert found["broken_links"] == [
        {
            "id": link,
            "source_id": first,
            "source_type": "memory",
            "target_id": "9",
            "target_type": "kb",
            "relation": None,
        }
    ]
    assert [each["id"] for each in found["orphan_memory"] + found["stale_sources"]] == [second, source["id"]]
    assert web.write("DELETE", f"/api/memory/{first}") == (200, OK)
    assert call("memory_list")["total_count"] == 1


def test_exports_run_oldest_first_under_a_safe_file_name(web, call, clock):
    call("kb_add", title="One", content="First", source="a.md")
    call("kb_add", title="Two\nlines", content="Second")
    memory = call("memory_store", content="Noted", tags=["a", "b"])["id"]
    documents, memories = (web.send("GET", f"/api/export/{name}", project_id="shop") for name in ("kb", "memory"))
    assert documents.headers["Content-Type"] == "text/markdown; charset=utf-8"
    assert documents.headers["Content-Disposition"] == 'attachment; filename="kb-shop-2026-03-04.md"'
    assert documents.text.split("\n\n") == [
        *("# Knowledge Base — shop", f"> Exported {NOON} · 2 documents"),
        *("---", "## One", "**Source:** a.md", "**ID:** 1", "First"),
        *("---", "## Two lines", "**ID:** 2", "Second\n"),
    ]
    assert memories.text.split("\n\n") == [
        *("# Memory — shop", f"> Exported {NOON} · 1 entry"),
        *("---", f"### [default] {memory}", "**Tags:** a, b", f"**Created:** {NOON}", "Noted\n"),
    ]
    assert web.send("GET", "/api/export/memory", project_id='a/"苔\r\n').headers["Content-Disposition"] == (
        "attachment; filename=\"memory-a--_-2026-03-04.md\"; filename*=UTF-8''memory-a--%E8%8B%94-2026-03-04.md"
    )


def test_bad_requests_get_a_plain_reason_and_change_nothing(web):
    for path in ("/api/sources", "/api/links", "/api/lint", "/api/export/kb", "/api/export/memory"):
        assert web.refusal("GET", path) == (400, web.refusal("GET", path, project_id="")[1])
        assert "project_id" in web.refusal("GET", path)[1]
    for path, body, named in (
        ("/api/projects", {}, "project_id"),
        ("/api/projects", {"project_id": " "}, "project"),
        ("/api/kb", {"content": "x"}, "title"),
        ("/api/kb", {"title": " "}, "title"),
        ("/api/kb", {"title": "x", "content": "\ud800"}, "content"),
        ("/api/kb", b"{", "JSON"),
        ("/api/kb", b"[" * 100_000, "JSON"),
        ("/api/kb", [], "object"),
        ("/api/kb", {"title": "x", "content": "x" * (3 << 20)}, "1 MB"),
        ("/api/kb/import", {"project_id": "p", "docs": "x"}, "docs"),
        ("/api/kb/import", {"project_id": "p", "docs": [{"title": "a"}, {"title": "b", "content": 7}]}, "item 2"),
    ):
        status, reason = web.refusal("POST", path, body)
        assert (status, named in reason) == (400, True), reason
    assert web.refusal("GET", "/api/kb", offset=-1)[0] == 400
    for path in ("/api/kb/x", "/api/kb/" + "9" * 30, "/api/sources/x", "/api/nope", "/static/../host.py"):
        assert web.refusal("GET", path)[0] == 404
    assert projects(web) == []


def test_search_syntax_is_only_text(web, call):
    call("kb_add", title="Maths", content="a AND b")
    call("source_ingest", filename="maths.txt", content="a AND b")
    for path, more in (("/api/kb", {}), ("/api/sources", {}), ("/api/nodes", {"kind": "document"})):
        totals = [web.get(path, project_id="shop", q=q, **more)["total"] for q in ('"', "NEAR(", "x:*", "\0", "a AND")]
        assert totals == [0, 0, 0, 0, 1]


def test_an_import_counts_only_what_it_stored(web):
    given = [{"title": "Kept", "content": "x", "source": None}, {"content": "y"}, {"title": " "}, None, "z"]
    assert web.write("POST", "/api/kb/import", {"project_id": "p", "docs": given}) == (201, OK | {"count": 1})
    assert titles(web.get("/api/kb")) == ["Kept"]


def test_an_empty_project_stays_listed_and_holds_no_marker(web):
    assert web.write("POST", "/api/projects", {"project_id": "a/b é"}) == (201, OK)
    assert web.write("POST", "/api/projects", {"project_id": "a/b é"}) == (200, OK | {"existed": True})
    with dashboard() as later:
        assert projects(later) == [("a/b é", 0)]
    assert web.get("/api/memory") == {"items": [], "total": 0}
    deleted = web.send("DELETE", "/api/projects/a%2Fb%20%C3%A9")
    assert (deleted.json(), projects(web)) == (OK, [])
    undo(web, deleted.headers["Graphkb-Change"])
    assert projects(web) == [("a/b é", 0)]


def test_what_is_deleted_leaves_every_search_at_once(web, call, kb):
    call("kb_add", title="Tides", content="lunar")
    memory = call("memory_store", content="lunar")["id"]

    def found():
        tools = call("kb_search", query="lunar"), call("memory_search", query="lunar", use_fts=True)
        return [*map(len, tools), len(texts(kb, "lunar")), web.get("/api/kb", q="lunar")["total"]]

    assert found() == [1, 1, 2, 1]
    web.write("DELETE", "/api/kb/1")
    web.write("DELETE", f"/api/memory/{memory}")
    assert found() == [0, 0, 0, 0]


def test_every_door_and_owner_shows_unless_an_agent_is_set(web, kb, docs, store, call):
    kb.ingest(docs({"a.md": "# Guide", "b.csv": "x,y\n1,2"}))
    call("kb_index", content="Start here")
    kb.in_project("global").remember("Everywhere", about=["Me"])
    with graphkb.open(store, "shop", agent="bot") as bot:
        own = bot.remember("Private").id
    assert projects(web) == [("shop", 3), ("global", 1)]
    assert [each["content"] for each in web.get("/api/memory", project_id="global")["items"]] == ["Everywhere"]
    (listed,) = web.get("/api/kb", project_id="shop")["items"]
    assert web.get(f"/api/kb/{listed['id']}")["content"] == "# Guide"
    with dashboard("default") as limited:
        assert projects(limited) == [("shop", 2), ("global", 1)]
        assert limited.refusal("GET", f"/api/nodes/{own}")[0] == 404
        assert "Private" not in json.dumps(limited.get("/api/changes"))
        assert limited.refusal("POST", f"/api/changes/{web.get('/api/changes')['changes'][0]['number']}/undo")[0] == 404
        limited.write("DELETE", "/api/projects/shop")
    assert projects(web) == [("global", 1), ("shop", 1)]


def test_the_tool_starts_one_dashboard_that_sees_every_owner(store):
    (port,) = free_ports(1)
    with RawServer("--profile", "kb-server") as server:
        first = server.call("dashboard.projects", port=port)["dashboard_url"]
        assert first == f"http://127.0.0.1:{port}/?project_id=legacy&token={Web(first).token}"
        server.call("memory_store", project_id="a b", content="x")
        reply = server.call("dashboard_projects", port=1024)
        assert list(reply) == ["dashboard_url", "dashboard_file", "file_path", "message"]
        assert reply["dashboard_url"] == f"http://127.0.0.1:{port}/?project_id=a+b&token={Web(first).token}"
        assert html.escape(reply["dashboard_url"]) in Path(reply["file_path"]).read_text()
        with graphkb.open(store, "other", agent="bot") as bot:
            bot.remember("y")
        assert projects(Web(reply["dashboard_url"])) == [("a b", 1), ("other", 1)]


@pytest.mark.one_engine
def test_the_variable_starts_it_with_the_server_and_a_taken_port_stops_nothing_else():
    (port,) = free_ports(1)
    start = partial(RawServer, "--profile", "kb-server", env={"DASHBOARD_PORT": str(port)})
    with start(), start() as second:
        second.call("memory_store", project_id="p", content="x")
        assert projects(Web(f"http://127.0.0.1:{port}/?token={tokens.kept('dashboard', None).token}")) == [("p", 1)]


def test_a_write_says_that_it_masked_a_credential(web):
    document = {"title": "Deploying", "content": f"Deploy with {Keys().github()}"}
    for path, body in (("/api/kb", document), ("/api/kb/import", {"docs": [document]})):
        assert "Credentials are not stored" in web.send("POST", path, body, project_id="shop").headers["Graphkb-Note"]
