"""The dashboard's routes, over real HTTP."""

import html
import json
import re
import subprocess
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
from dashboard_support import Web, dashboard
from ports import free_ports
from support import COMMAND, RawServer, edges, memory_texts, run, texts

import graphkb
from graphkb.dashboard.host import Dashboard
from graphkb.errors import Forbidden
from graphkb.server import tokens

pytestmark = pytest.mark.storage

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


def test_links_are_listed_newest_first_and_found_by_their_words_or_a_node(web, kb):
    def listed(query=""):
        items = web.get("/api/edges", project_id="shop", q=query)["items"]
        return [(each["source"]["title"], each["type"], each["target"]["title"]) for each in items]

    kb.remember("Owns the blue van", about=["Ada", "Bob", "Cy"])
    kb.link("Ada", "Bob", type="knows")
    kb.link("Bob", "Cy", type="hired")
    knows, hired = ("Ada", "knows", "Bob"), ("Bob", "hired", "Cy")
    assert listed() == listed("bob") == [hired, knows]
    assert listed("BOB know") == listed(kb.open_nodes(["Ada"]).nodes[0].id) == [knows]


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


def test_other_web_pages_are_refused(web):
    for headers, status in (
        ({"Host": "rebound.example"}, 421),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Content-Type": "text/plain"}, 403),
    ):
        assert web.refusal("POST", "/api/projects", {"project_id": "p"}, headers)[0] == status
        assert web.refusal("GET", "/api/projects", None, headers)[0] == status
    assert projects(web) == []
    assert web.send("GET", "/", None, {"Sec-Fetch-Site": "cross-site"}).status == 200
    own = web.send("POST", "/api/projects", {"project_id": "p"}, {"Origin": web.url, "Sec-Fetch-Site": "same-origin"})
    assert (own.status, own.headers["Access-Control-Allow-Origin"]) == (201, None)


def test_the_page_names_nothing_outside_and_may_load_nothing_from_there(web):
    page = web.send("GET", "/")
    assert set(re.findall(r"[ ]([^ ;]+)", re.sub(r"; \S+", "", page.headers["Content-Security-Policy"]))) == {
        "'none'",
        "'self'",
    }
    wanted = re.findall(r'(?:src|href)="([^#][^"]*)"', page.text)
    assert {web.send("GET", path).status for path in wanted} == {200}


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


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_uploaded_files_are_read_as_they_were_saved(web, encoding):
    files = {"a.md": "# Café\r\n\r\nOpen", "b.JSON": '[{"title": "Thé"}]', "Plain note.md": "No heading"}
    for name, content in files.items():
        assert web.write("POST", "/api/upload", content.encode(encoding), project_id="p", name=name)[0] == 201
    assert titles(web.get("/api/kb")) == ["Plain note", "Thé", "Café"]
    assert web.get("/api/kb/1") == {"id": 1, "title": "Café", "content": "# Café\n\nOpen", "source": "a.md"}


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


def test_deleting_a_project_is_one_change_that_can_be_undone(web, kb, docs):
    kb.in_project("global").remember("Likes tea", about=["Me"])
    kb.ingest(docs({"a.md": "# A\n[[B]]", "b.md": "# B", "c.csv": "x,y\n1,2"}))
    kb.remember("Runs the shop", about=["Me", "Till"])
    kb.link("Till", "A")
    kb.forget([kb.remember("Gone before").id])
    before, earlier = (edges(kb), memory_texts(kb)), len(web.get("/api/changes")["changes"])

    deleted = web.send("DELETE", "/api/projects/shop")
    assert (projects(web), memory_texts(kb), kb.lint().broken_links) == ([("global", 1)], ["Likes tea"], [])
    events = web.get("/api/changes")["changes"]
    assert (len(events), str(events[0]["number"])) == (earlier + 1, deleted.headers["Graphkb-Change"])
    assert undo(web, events[0]["number"]) == (200, OK | {"undone": 6, "kept": 0})
    assert (edges(kb), memory_texts(kb)) == before
    assert web.refusal("POST", f"/api/changes/{events[0]['number']}/undo")[0] == 400


def test_changes_are_undone_in_turn_and_later_work_is_kept(web, kb):
    memory = kb.remember("Opens at 9", about=["Shop"]).id
    kb.remember("Sells tea", about=["Shop"])
    kb.update(memory, "Opens at 10, see [[Shop]]")
    kb.remember("Opens at 11", replaces=[memory])
    replacing, editing, _, adding = web.get("/api/changes", project_id="shop")["changes"]
    assert [each["can_undo"] for each in (replacing, editing, adding)] == [True, False, False]
    assert web.refusal("POST", f"/api/changes/{editing['number']}/undo")[0] == 400
    undo(web, replacing["number"])
    undo(web, editing["number"])
    assert edges(kb) == [("Opens at 9", "about", "Shop"), ("Sells tea", "about", "Shop")]
    assert undo(web, adding["number"]) == (200, OK | {"undone": 1, "kept": 1})
    assert edges(kb) == [("Sells tea", "about", "Shop")]
    for number in (1, 10_000):  # inside a change, and beyond the last
        assert web.refusal("POST", f"/api/changes/{number}/undo")[0] == 404


def test_history_is_paged_whatever_the_size_of_each_change(web):
    sizes = [1 + number * 7 % 10 for number in range(33)]
    for size in sizes:
        web.write("POST", "/api/kb/import", {"project_id": "p", "docs": [{"title": "x"}] * size})
    first = web.get("/api/changes", project_id="p")
    rest = web.get("/api/changes", project_id="p", until=first["until"])
    assert [each["tallies"][0]["count"] for each in first["changes"] + rest["changes"]] == sizes[::-1]
    assert (len(rest["changes"]), rest["until"], web.get("/api/changes", project_id="q")["changes"]) == (3, 0, [])


def test_the_pages_search_takes_parts_of_words_long_texts_and_typos(web, kb, docs):
    kb.ingest(docs({"a.md": "# Kettles\nBoil", "b.md": "# Long\n" + "filler " * 12_000 + "Kettle", "c.md": "# Éclair"}))

    def search(q):
        found = web.get("/api/nodes", project_id="shop", kind="document", q=q)
        return titles(found), found["approximate"]

    assert [search(q) for q in ("kett", "boi kett", "éCL")] == [
        (["Kettles", "Long"], False),
        (["Kettles"], False),
        (["Éclair"], False),
    ]
    assert search("filer") == (["Long"], True)


def test_an_edit_does_not_bury_a_later_one(web, kb):
    memory = kb.remember("First", tags=["a"]).id
    kb.update(memory, "An assistant's")
    assert "changed" in web.refusal("PUT", f"/api/nodes/{memory}", {"content": "Mine", "version": 1})[1]
    assert memory_texts(kb) == ["An assistant's"]


def test_a_page_can_be_tagged_and_its_text_is_left_to_its_file(web, kb, docs):
    content = "---\ntags: [old]\n---\n# A\n"
    kb.ingest(docs({"a.md": content}))
    path = f"/api/nodes/{kb.open_nodes(['A']).nodes[0].id}"
    assert "Edit that file" in web.refusal("PUT", path, {"content": content + "More", "version": 1})[1]
    web.write("PUT", path, {"content": content, "version": 1, "tags": ["new"]})
    assert [web.get(path)[name] for name in ("tags", "content")] == [["new"], content]


def test_rendered_markdown_holds_only_safe_tags_and_addresses(web, kb, docs):
    page = (
        "<script>x</script>\n\n<!-- <b>\n- y -->\n\n[a](javascript:x) [b](file:///etc) [c](data:image/png;base64,AA) ![d](https://x.example/d.png)"
        ' [e](b.md) [[B|<i>]] [[Nowhere]] `[[B]]` [f](https://x.example/"onclick="y)\n\n|g|\n|-:|\n|h|'
    )
    kb.ingest(docs({"a.md": f"# A\n\n{page}", "b.md": "# B"}))
    first, second = (each.id for each in kb.open_nodes(["A", "B"]).nodes)
    shown = web.get(f"/api/nodes/{first}")["html"]
    assert set(re.findall(r"<(\w+)", shown)) == {
        "p",
        "pre",
        "a",
        "span",
        "code",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    assert re.findall(r'href="([^"]*)"', shown) == [
        *("https://x.example/d.png", f"?id={second}", f"?id={second}", "https://x.example/%22onclick=%22y")
    ]
    assert "style=" not in shown
    assert re.search(r'class="broken"[^>]*>Nowhere<', shown)


SHOWN = {
    "$R[[x]] * a_1 * b$": "<p>$R[[x]] * a_1 * b$</p>",
    "A[^1]\n\n[^1]: Smith\n[^2]: Jones": "<p>A[^1]</p><p>[^1]: Smith</p><p>[^2]: Jones</p>",
    "## Set up {#linux}": '<h2 data-heading="linux">Set up</h2>',
    "![[plan.png|300]]": '<p><span class="image">plan.png</span></p>',
    "[[ -f x ]] [[|y]]": "<p>[[ -f x ]] [[y]]</p>",
    "# *My* `page`\n\nText": "<p>Text</p>",
    "# Plan![map](map.png)": '<h1 data-heading="plan">Plan<span><span class="image">map</span></span></h1>',
}


def test_markdown_is_shown_as_the_graph_reads_it(web, kb, docs):
    kb.ingest(docs({f"{number}.md": text for number, text in enumerate(SHOWN)}))
    pages = kb.open_nodes([f"{number}.md" for number in range(len(SHOWN))]).nodes
    assert [web.get(f"/api/nodes/{each.id}")["html"].replace("\n", "") for each in pages] == list(SHOWN.values())


def test_the_command_prints_its_url_stays_on_loopback_and_stops_cleanly(kb, monkeypatch):
    kb.remember("The till takes cards")
    (port,) = free_ports(1)
    monkeypatch.setenv("DASHBOARD_PORT", str(port))
    monkeypatch.setenv("DASHBOARD_HOST", "0.0.0.0")
    with subprocess.Popen(
        [*COMMAND, "dashboard"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith(f"http://127.0.0.1:{port}/?token=")
            assert Web(url).get("/api/summary")["project"] == "shop"
            taken = run("dashboard", "--port", port)
            assert (taken.returncode, b"Choose another port" in taken.stderr) == (2, True)
        finally:
            process.terminate()
        assert "DASHBOARD_HOST" in process.stderr.read()
    assert process.returncode == 0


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


def test_the_variable_starts_it_with_the_server_and_a_taken_port_stops_nothing_else():
    (port,) = free_ports(1)
    start = partial(RawServer, "--profile", "kb-server", env={"DASHBOARD_PORT": str(port)})
    with start(), start() as second:
        second.call("memory_store", project_id="p", content="x")
        assert projects(Web(f"http://127.0.0.1:{port}/?token={tokens.kept('dashboard', None).token}")) == [("p", 1)]


def test_a_client_that_needs_a_token_cannot_start_it():
    with closing(Dashboard(lambda: None, guarded=True)) as board, pytest.raises(Forbidden, match="tokens"):
        board.request(None)
