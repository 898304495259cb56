"""The kb-server profile, tool by tool."""

import json
import re
import sqlite3
import subprocess
import uuid
from base64 import b64encode
from contextlib import closing
from functools import partial
from itertools import pairwise

import pytest
from fpdf import FPDF
from support import RawServer, ToolError, texts

import graphkb

pytestmark = [pytest.mark.compat, pytest.mark.storage]

TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z")
NOON = "2026-03-04T12:00:00.000Z"


@pytest.fixture
def anywhere(door):
    return door("kb-server")


@pytest.fixture
def call(anywhere):
    return partial(anywhere, project_id="tide")


def refusal(call, tool, /, **arguments):
    with pytest.raises(ToolError) as raised:
        call(tool, **arguments)
    assert raised.value.code == -32602
    return str(raised.value)


def contents(entries):
    return [each["content"] for each in entries]


def titles(documents):
    return [each["title"] for each in documents]


@pytest.mark.one_engine
@pytest.mark.slow
def test_over_stdio_both_names_and_both_framings_work_and_only_protocol_is_printed():
    with RawServer("--profile", "kb-server", env={"LOG_LEVEL": "debug", "MAX_CONTENT_SIZE": "lots"}) as server:
        names = [tool["name"] for tool in server.request("tools/list", {})["result"]["tools"]]
        assert all(re.fullmatch(r"[a-z]+_[a-z]+", name) for name in names)
        assert {"memory_store", "kb_init", "source_get", "wiki_export", "summary_delta", "health_check"} <= set(names)
        assert "dashboard_projects" in names
        stored = server.call("memory.store", project_id="p", content="é")
        result = server.request("tools/call", {"name": "memory_list", "arguments": {"project_id": "p"}})["result"]
        assert (result["isError"], "structuredContent" in result) == (False, False)
        assert result["content"][0]["text"].startswith('{\n  "total_count": 1,')
        unknown = server.request("tools/call", {"name": "memory.nope"})["error"]
        assert (unknown["code"], unknown["message"]) == (-32601, "Tool not found: memory.nope")

        arguments = {"project_id": "p", "query": "é"}
        message = {
            "jsonrpc": "2.0",
            "id": 99,
            "method": "tools/call",
            "params": {"name": "memory.search", "arguments": arguments},
        }
        body = json.dumps(message, ensure_ascii=False, indent=1).encode()
        server.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        server.process.stdin.flush()
        assert stored["id"] in server.receive()["result"]["content"][0]["text"]
        assert server.call("health.check")["status"] == "healthy"


def test_validation_names_every_bad_field_and_coerces_only_strings(call):
    message = refusal(call, "memory_store", content="", scope=7, tags=["x" * 51], expires_at="soon")
    assert message.startswith("Validation failed: ")
    assert re.findall(r'"(\S+)"', message) == ["content", "scope", "tags[0]", "expires_at"]
    for bad in (0, 101, 1.5, True, "many"):
        assert '"limit"' in refusal(call, "memory_search", query="x", limit=bad)
    assert call("memory_search", query="x", limit="2", use_fts="true", unknown=1) == []
    assert refusal(call, "source_ingest", files=[]) == 'Validation failed: "files" should have at least 1 item, not 0'
    call("memory_store", content="🌊" * 25_000)
    assert '"content"' in refusal(call, "memory_store", content="🌊" * 25_001)


def test_mistakes_are_invalid_params_with_their_reason(anywhere, call, tmp_path):
    for tool in ("memory_list", "source_list", "wiki_lint", "kb_index"):
        assert "project_root" in refusal(anywhere, tool)
    assert "not an existing directory" in refusal(call, "memory_list", project_root=str(tmp_path / "no"))
    for tool, missing in (
        ("memory_get", "x"),
        ("memory_update", "x"),
        ("source_get", "x"),
        ("kb_get", 9),
        ("kb_update", 9),
    ):
        assert f"not found: {missing}" in refusal(call, tool, id=missing)
    assert "different" in refusal(call, "wiki_link", source_id="1", target_id="1", source_type="kb", target_type="kb")


def test_a_project_is_named_by_its_id_its_package_its_origin_or_its_folder(anywhere, tmp_path):
    def named(folder, **more):
        folder.mkdir(parents=True, exist_ok=True)
        return anywhere("memory_store", content="x", project_root=str(folder), **more)["project_id"]

    assert [named(tmp_path / name) for name in ("My Café_2", "苔")] == ["my-caf-2", "unknown-project"]
    assert named(tmp_path, project_id=" Odd/Name. ") == " Odd/Name. "
    subprocess.run(["git", "init", "-q", tmp_path / "repo"], check=True)
    subprocess.run(
        ["git", "-C", tmp_path / "repo", "remote", "add", "origin", "git@example.org:a/Tide.App.git"], check=True
    )
    assert named(tmp_path / "repo" / "inner") == "tide-app"
    (tmp_path / "repo" / "package.json").write_text('{"name": "@Acme/Fruit_App"}')
    assert named(tmp_path / "repo") == "acme-fruit-app"


def test_a_memory_is_stored_read_changed_and_deleted(clock, anywhere, call):
    stored = call(
        "memory_store", content=" as given\n", scope=" notes ", tags=[], expires_at="2099-01-01T02:00:00+02:00"
    )
    address = stored["id"]
    assert uuid.UUID(address).version == 4
    known = {"id": address, "scope": "notes", "project_id": "tide", "created_at": NOON}
    assert stored == known | {"expires_at": "2099-01-01T00:00:00.000Z"}
    assert call("memory_get", id=address) == stored | {"content": " as given\n", "tags": []}
    refusal(anywhere, "memory_get", project_id="other", id=address)
    clock.advance(1)
    assert call("memory_update", id=address, content="new", tags=["a"], expires_at="") == {
        "id": address,
        "project_id": "tide",
        "updated_at": "2026-03-05T12:00:00.000Z",
        "content": "new",
        "tags": ["a"],
    }
    assert call("memory_delete", id=address) == {"deleted": True, "id": address, "project_id": "tide"}
    assert call("memory_delete", id=address) == {"deleted": False, "message": f"Memory entry not found: {address}"}


def test_repeats_and_chatter_are_stored_as_given_and_come_in_pages(call):
    for content in ("ok", "ok", "🌊🌊 third"):
        call("memory_store", content=content)
    call("memory_store", content="elsewhere", scope="other")
    page = call("memory_list", limit=2, offset=1, max_content_length=3)
    assert {**page, "entries": None} == {"total_count": 4, "offset": 1, "limit": 2, "has_more": True, "entries": None}
    assert [(each["content"], each.get("truncated")) for each in page["entries"]] == [("🌊", True), ("ok", None)]
    assert [call("memory_list", scope=scope)["total_count"] for scope in ("default", "other", "oth")] == [3, 1, 0]


@pytest.mark.parametrize(
    ("tool", "listed", "usual", "most"),
    [
        ("memory_search", None, 5, 100),
        ("kb_search", None, 5, 100),
        ("source_search", None, 10, 100),
        ("memory_list", "entries", 50, 500),
        ("source_list", "sources", 50, 500),
    ],
)
def test_each_list_has_its_usual_and_its_greatest_length(call, docs, tool, listed, usual, most):
    names = [f"{number}.md" for number in range(usual + 1)]
    call("source_ingest", files=[{"filename": name, "content": "word"} for name in names])
    call("kb_init", project_root=str(docs(dict.fromkeys(names, "word"))))
    for _ in names:
        call("memory_store", content="word")
    replies = [call(tool, query="word"), call(tool, query="word", limit=most)]
    assert [len(each[listed] if listed else each) for each in replies] == [usual, usual + 1]
    assert '"limit"' in refusal(call, tool, query="word", limit=most + 1)


def test_memory_search_is_literal_in_one_scope_or_by_phrase(call):
    call("memory_store", content="Tide tables: 100% ÉTÉ", tags=["harbour"])
    call("memory_store", content="tables of the tides", tags=["Harbour"])
    call("memory_store", content="tide tables again", scope="other", tags=["harbour"])

    def found(query, **more):
        return [each[:6] for each in contents(call("memory_search", query=query, **more))]

    assert found(" TIDE ") == found("rbou") == found(" ") == ["tables", "Tide t"]
    assert (found("0%"), found("_"), found("été"), found("ÉtÉ")) == (["Tide t"], [], [], ["Tide t"])
    assert found("tide", scope="other") == ["tide t"]
    assert (
        found("tide", tag="harbour") == found("tide TABLES", use_fts=True) == found("ete", use_fts=True) == ["Tide t"]
    )
    assert found("table", use_fts=True) == found("tables tide", use_fts=True) == found('" OR *', use_fts=True) == []
    assert len(found("harbour", use_fts=True)) == 2


def test_the_tag_filter_runs_before_the_limit_and_needs_no_query(call):
    call("memory_store", content="note tagged", tags=["rare"], scope="other")
    call("memory_store", content="note tagged too", tags=["rare"])
    for number in range(6):
        call("memory_store", content=f"note {number}", tags=["rarer"])
    assert contents(call("memory_search", query="note", tag="rare", limit=1)) == ["note tagged too"]
    assert contents(call("memory_search", query="", tag="rare")) == ["note tagged too", "note tagged"]


def test_an_expired_memory_is_nowhere(clock, call, tmp_path):
    address = call("memory_store", content="secret hint", expires_at="2026-03-05")["id"]
    assert '"expires_at"' in refusal(call, "memory_update", id=address, expires_at="whenever")
    assert len(call("memory_search", query="hint")) == 1
    clock.advance(0.5)
    refusal(call, "memory_get", id=address)
    call("wiki_export", output_dir="out")
    replies = [call("memory_search", query="hint", use_fts=fts) for fts in (True, False)]
    replies += [call("memory_list"), call("wiki_lint"), call("wiki_lint", lint_mode="semantic")]
    assert "hint" not in json.dumps(replies) + "".join(page.read_text() for page in (tmp_path / "out").rglob("*.md"))


def test_documents_are_numbered_across_projects_and_no_number_returns(anywhere, call, tmp_path):
    assert call("kb_add", title="Mine", content="a", source="a.md") == {"id": 1}
    assert anywhere("kb_add", title="Shared", content="---\nk: v\n---\nb") == {"id": 2}
    assert anywhere("kb_get", id="1") == {"id": 1, "title": "Mine", "content": "a", "source": "a.md"}
    assert (titles(anywhere("kb_search", query=" ")), titles(call("kb_search", query=" "))) == (
        ["Shared", "Mine"],
        ["Mine"],
    )
    assert anywhere("kb_update", id=2, title="Ours") == {"id": 2, "title": "Ours", "content": "---\nk: v\n---\nb"}
    assert call("kb_delete", id=2) == {"deleted": False, "message": "KB document not found: 2"}
    assert anywhere("kb_delete", id=2) == {"deleted": True, "id": 2}
    (tmp_path / "tide").mkdir()
    assert anywhere("kb_add", title="Rooted", content="c", project_root=str(tmp_path / "tide")) == {"id": 3}
    assert titles(call("kb_search", query=" ")) == ["Rooted", "Mine"]


def test_kb_search_ranks_exact_phrases_in_any_field_and_anywhere_in_a_long_text(call):
    call("kb_add", title="Once", content="word " * 19_000 + "spring\n\n# Tide\nend")
    call("kb_add", title="Spring tide", content="A spring-tide is a Spring Tide")
    call("kb_add", title="苔の育て方", content="spring tides", source="notes/Marée.md")
    assert titles(call("kb_search", query="spring tide")) == ["Spring tide", "Once"]
    assert [len(call("kb_search", query=each)) for each in ("notes/maree.md", "苔の育て方", "苔", "tide once")] == [
        1,
        1,
        0,
        0,
    ]
    assert call("kb_search", query="spring tide", limit=1, max_content_length=1)[0]["truncated"]


def test_the_index_page_has_an_id_and_is_in_no_list(call):
    assert call("kb_index") == {"exists": False, "content": None}
    assert [call("kb_index", content=each) for each in ("old", "new")] == [
        {"id": 1, "updated": False},
        {"id": 1, "updated": True},
    ]
    assert call("kb_index") == {"exists": True, "id": 1, "content": "new"}
    assert call("kb_get", id=1) == {"id": 1, "title": "Index", "content": "new", "source": "_index"}
    assert call("kb_search", query="new") == call("kb_search", query=" ") == call("wiki_lint")["unlinked_kb"] == []


@pytest.mark.slow
def test_kb_init_reads_by_pattern_and_never_twice(call, docs, store):
    root = docs(
        {
            "b.md": "---\ntags: [x]\n---\nintro\n# Real title\n[a](A.md)",
            "A.md": "no heading",
            ".notes/c.txt": "café".encode("cp1252"),
            "blank.md": " \n",
            "binary.md": b"a\0b",
            **{f"{folder}/x.md": "no" for folder in ("node_modules", "sub/dist", "drafts/deep")},
        }
    )
    init = partial(call, "kb_init", project_root=str(root), skip_patterns=["drafts/**"])
    assert init() == {
        "project_id": "tide",
        "project_root": str(root),
        "scanned": 5,
        "added": 3,
        "skipped": 2,
        "added_titles": ["A", "Real title", "c"],
        "skipped_paths": ["binary.md (empty or binary)", "blank.md (empty or binary)"],
    }
    assert call("kb_get", id=2) == {
        "id": 2,
        "title": "Real title",
        "content": (root / "b.md").read_text(),
        "source": "b.md",
    }
    assert [each["target_id"] for each in call("wiki_links", entry_id="2")["outbound"]] == ["1"]
    docs({"A.md": "changed"})
    assert init(patterns=["?.md"])["skipped_paths"] == ["A.md", "b.md"]
    assert init(patterns=["A.*"], overwrite=True)["added"] == 1
    assert (call("kb_get", id=1)["content"], len(call("kb_search", query=" "))) == ("changed", 3)
    with graphkb.open(store, "tide") as kb:
        assert kb.ingest(root / "b.md").unchanged == 1


def test_caps_apply_only_when_set(call, docs, monkeypatch):
    monkeypatch.setenv("MAX_MEMORY_ENTRIES", "1")
    monkeypatch.setenv("MAX_KB_ENTRIES", "1")
    monkeypatch.setenv("MAX_KB_CONTENT_SIZE", "3")
    monkeypatch.setenv("MAX_CONTENT_SIZE", "3")
    refusal(call, "memory_store", content="four")
    call("memory_store", content="one")
    with pytest.raises(ToolError, match="MAX_MEMORY_ENTRIES is 1"):
        call("memory_store", content="two")
    with pytest.raises(ToolError, match="MAX_KB_ENTRIES is 1"):
        call("kb_init", project_root=str(docs({"a.md": "a", "b.md": "b"})))
    refusal(call, "kb_add", title="t", content="four")
    assert call("kb_add", title="t", content="one") == {"id": 1}
    monkeypatch.setenv("MAX_MEMORY_ENTRIES", "none")
    call("memory_store", content="two")


def test_a_deleted_file_that_kb_init_brings_back_counts_against_the_cap(call, docs, monkeypatch):
    monkeypatch.setenv("MAX_KB_ENTRIES", "1")
    init = partial(call, "kb_init", project_root=str(docs({"a.md": "a"})), overwrite=True)
    assert [init()["added"], init()["added"]] == [1, 1]
    call("kb_delete", id=1)
    call("kb_add", title="Other", content="x")
    with pytest.raises(ToolError, match="MAX_KB_ENTRIES is 1"):
        init()


def test_sources_of_each_type_are_stored_and_a_bad_one_spoils_nothing(clock, call, docs, store):
    pdf = FPDF()
    pdf.set_font("helvetica")
    for line in ("First page", "Harbour dues"):
        pdf.add_page()
        pdf.cell(text=line)
    path = str(docs({"disk.txt": "Ça va".encode("utf-16")}) / "disk.txt")
    done = call(
        "source_ingest",
        files=[
            {"filename": "Port List.CSV", "content": 'port,height\nBrest,7.1\n"Le, Havre",2'},
            {"filename": "ragged.csv", "content": "a,b,c\n1,2,3\n4,5"},
            {"filename": "苔.log", "file_path": path},
            {"filename": "dues.pdf", "content": b64encode(pdf.output()).decode()},
            {"filename": "fake.pdf", "content": "plain words"},
            {"filename": "missing.md", "file_path": path + "x"},
            {"filename": "neither.md"},
        ],
    )
    assert [each["filename"] for each in done["errors"]] == ["ragged.csv", "fake.pdf", "missing.md", "neither.md"]
    table, disk, _ = done["ingested"]
    content = "port: Brest | height: 7.1\nport: Le, Havre | height: 2"
    shown = {"slug": "port-list", "filename": "Port List.CSV", "file_type": "csv", "size_bytes": len(content)}
    assert table == {"id": table["id"], "ingested_at": NOON, **shown}
    assert call("source_get", id=table["id"]) == table | {"file_path": None, "content": content}
    assert (disk["slug"], disk["file_type"], disk["size_bytes"]) == ("untitled", "txt", 6)
    listed = call("source_list", limit=1, offset=1)
    assert listed == {"sources": [disk | {"file_path": path}], "total_count": 3, "offset": 1, "has_more": True}
    assert (
        call("source_ingest", filename="flat", content='"\\u00e9"', file_type="json")["ingested"][0]["size_bytes"] == 8
    )
    with graphkb.open(store, "tide") as kb:
        assert (kb.recall("harbour dues").hits[0].page, kb.recall("havre").hits[0].row) == (2, 3)


def test_source_search_gives_an_excerpt(call):
    words = [f"w{number}" for number in range(60)]
    call("source_ingest", files=[{"filename": "Harbour Spec.md", "content": " ".join(words) + "."}])

    def excerpt(query):
        return call("source_search", query=query)[0].get("excerpt")

    assert excerpt("W30 w31") == f"...{' '.join(words[21:30])} [w30 w31] {' '.join(words[32:41])}..."
    assert excerpt("w59") == f"...{' '.join(words[40:59])} [w59]."
    assert excerpt("harbour spec") == " ".join(words[:20]) + "..."
    assert (excerpt(" "), call("source_search", query="w31 w30")) == (None, [])


def linker(call):
    def link(source, target, **more):
        kinds = ["kb" if each.isdigit() else "memory" for each in (source, target)]
        return call("wiki_link", source_id=source, target_id=target, source_type=kinds[0], target_type=kinds[1], **more)

    return link


@pytest.mark.slow
def test_links_repeat_precede_their_ends_and_outlive_them(clock, call):
    link, memory = linker(call), call("memory_store", content="m")["id"]
    first, second = link(memory, "1", relation="implements"), link(memory, "1")
    ends = {"source_id": memory, "target_id": "1", "source_type": "memory", "target_type": "kb"}
    assert second == {"id": second["id"], **ends, "relation": None, "project_id": "tide", "created_at": NOON}
    assert [each["target_exists"] for each in call("wiki_lint")["broken_links"]] == [False, False]
    call("kb_add", title="Arrives", content="later")
    assert call("wiki_lint")["broken_links"] == []
    call("memory_delete", id=memory)
    inbound = [
        {key: each[key] for key in ("id", "source_id", "source_type", "relation", "created_at")}
        for each in (second, first)
    ]
    assert call("wiki_links", entry_id="1") == {"entry_id": "1", "outbound": [], "inbound": inbound}
    assert [len(call("wiki_links", entry_id=memory, direction=each)["outbound"]) for each in ("out", "in")] == [2, 0]
    broken = {"link_id": first["id"], **ends, "source_exists": False, "target_exists": True, "relation": "implements"}
    assert call("wiki_lint")["broken_links"][1] == broken
    link("ghost", "1")
    assert call("wiki_links", entry_id="ghost")["outbound"][0]["target_id"] == "1"
    assert call("wiki_links", entry_id="1", project_id="other")["inbound"] == []


def test_structural_lint(clock, anywhere, call):
    lone = call("memory_store", content="x" * 100, tags=["a", "b"])["id"]
    linked = call("memory_store", content="linked")["id"]
    call("kb_add", title="No source", content="text")
    anywhere("kb_add", title="Theirs", content="text", project_id="other")
    linker(call)(linked, "2")
    source = call("source_ingest", filename="old.md", content="old")["ingested"][0]
    clock.advance(91)
    call("source_ingest", filename="new.md", content="new")
    found = call("wiki_lint")
    assert found["orphan_memory"] == [{"id": lone, "preview": "x" * 80, "tags": '["a","b"]', "created_at": NOON}]
    assert found["stale_sources"] == [{key: value for key, value in source.items() if key != "file_type"}]
    assert found["unlinked_kb"] == [{"id": 1, "title": "No source", "preview": "text"}]
    assert ([each["target_id"] for each in found["broken_links"]], found["missing_index"]) == (["2"], True)
    assert found["summary"].startswith("Found 4 issue(s):")


def test_semantic_lint_hands_over_the_newest_entries(clock, call):
    call("memory_store", content="old")
    memory = call("memory_store", content="y" * 60, tags=["t"])["id"]
    call("kb_add", title="T", content="text", source="s")
    linker(call)(memory, "1")
    found = call("wiki_lint", lint_mode="semantic", max_memory_entries=1, content_preview_length=50)
    assert found["stats"] == {"kb_entries_included": 1, "memory_entries_included": 1, "existing_links": 1, "sources": 0}
    assert found["kb_entries"] == [{"id": "1", "type": "kb", "title": "T", "content_preview": "text", "source": "s"}]
    assert found["memory_entries"] == [
        {
            "id": memory,
            "type": "memory",
            "scope": "default",
            "content_preview": "y" * 50,
            "tags": ["t"],
            "created_at": NOON,
        }
    ]
    assert all(key in found["semantic_prompt"] for key in ("contradictions", "stale_claims", "missing_entity_pages"))


def test_wiki_export_writes_the_old_layout(clock, call, tmp_path):
    memory = call("memory_store", content="Use UTC\n[always]", tags=["a", "b"])["id"]
    call("kb_add", title="../Tide Data", content="text", source="d.md")
    call("kb_index", content="# Mine")
    source = call("source_ingest", filename="Spec.md", content="raw")["ingested"][0]["id"]
    out = tmp_path / "out"
    assert call("wiki_export", output_dir="out") == {
        "files_written": 6,
        "output_dir": str(out),
        "index_path": str(out / "index.md"),
    }
    assert {path.relative_to(out).as_posix(): path.read_text() for path in out.rglob("*.md")} == {
        f"sources/spec-{source[:8]}.md": f"# Spec.md\n\n- **Type:** md\n- **Ingested:** {NOON}\n- **Size:** 3 bytes\n"
        f"- **ID:** {source}\n\n## Content\n\nraw\n",
        "kb/tide-data-1.md": "# ../Tide Data\n\n_Source: d.md_\n\ntext\n",
        "kb-index.md": "# Mine\n",
        f"memory/use-utc-always-{memory[:8]}.md": f"# Memory Entry\n\n- **ID:** {memory}\n- **Scope:** default\n"
        f"- **Created:** {NOON}\n- **Tags:** a, b\n\nUse UTC\n[always]\n",
        "index.md": f"# Wiki Export — tide\n\n_Generated: {NOON}_\n\n## Sources (1)\n\n"
        f"- [Spec.md](sources/spec-{source[:8]}.md)\n\n## KB Index\n\n- [Index](kb-index.md)\n\n"
        "## Knowledge Base (1)\n\n- [../Tide Data](kb/tide-data-1.md)\n\n"
        f"## Memory (1)\n\n- [Use UTC \\[always\\]](memory/use-utc-always-{memory[:8]}.md)\n",
        "log.md": "# Log — tide\n\n## [2026-03-04] ingest | Spec.md\n\n## [2026-03-04] memory | Use UTC [always]\n",
    }
    bare = call("wiki_export", output_dir="bare", include_sources=False, include_memory=False, include_kb=False)
    assert bare["files_written"] == 2


def test_a_restricted_server_reads_and_writes_only_its_allowed_folder(door, docs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path.anchor)  # no project
    (tmp_path / "secret.txt").write_text("secret")
    root = docs({"README.md": "fine"})
    (root / "link.md").symlink_to(tmp_path / "secret.txt")
    call = partial(door("kb-server", allowed_paths=(root,)), project_id="p")
    assert call("source_ingest", filename="s.txt", file_path=str(tmp_path / "secret.txt"))["ingested"] == []
    refusal(call, "wiki_export", output_dir=str(tmp_path / "out"))
    refusal(call, "kb_init", project_root=str(tmp_path))
    assert call("kb_init", project_root=str(root))["added_titles"] == ["README"]


def test_a_summary_gathers_only_this_project(anywhere, call, docs, tmp_path):
    (tmp_path / "outside.md").write_text("no")
    root = docs(
        {
            "README.md": "r",
            "ARCHITECTURE.md": "a",
            ".kiro/resources/k.md": "k",
            "src/x.py": "x",
            "src/y.bin": b"\0a\0\0",
        }
    )
    call("memory_store", content="default")
    call("memory_store", content="scoped", scope="other")
    call("kb_add", title="Mine", content="m" * 600)
    anywhere("kb_add", title="Theirs", content="t", project_id="other")
    summary = partial(call, "summary_project", project_root=str(root))
    found = summary(include_files=["src", "missing", "../outside.md", str(tmp_path / "outside.md"), "R*.md"])
    assert (found["authoritative_files"], found["discovered_files"]) == ({"README.md": "r", "src/x.py": "x"}, [])
    assert [(each["content"], each["tags"]) for each in found["memory"]] == [("default", [])]
    assert found["knowledge_base"] == [{"title": "Mine", "excerpt": "m" * 500, "source": None}]
    found = summary(auto_discover=True, include_memory=False, include_kb=False)
    assert found["discovered_files"] == [".kiro/resources/k.md", "ARCHITECTURE.md", "README.md"]
    assert found["memory"] == found["knowledge_base"] == []


@pytest.mark.parametrize("marked", [{"tags": ["project-summary"]}, {"scope": "project-summary"}])
def test_the_delta_says_what_changed_since_the_baseline(anywhere, call, docs, marked):
    root = docs({"README.md": "r", "CLAUDE.md": "c", "a.txt": "a", "b.txt": "b", "same.txt": "s"})
    delta = partial(call, "summary_delta", project_root=str(root))
    init = partial(call, "kb_init", project_root=str(root), patterns=["*.txt"], overwrite=True)
    assert {**delta(), "message": ""} == {
        "project_id": "tide",
        "previous_summary": None,
        "current_state": None,
        "message": "",
    }
    init()
    edited, deleted, _ = (call("memory_store", content=each)["id"] for each in ("edited", "deleted", "same"))
    call("memory_store", content="Baseline", **marked)
    assert not any(group for part in delta()["changes"].values() if isinstance(part, dict) for group in part.values())

    added = call("memory_store", content="added")["id"]
    call("memory_delete", id=call("memory_store", content="came and went")["id"])
    call("memory_update", id=edited, content="edited now")
    call("memory_delete", id=deleted)
    anywhere("memory_store", content="elsewhere", project_id="other")
    docs({"README.md": "new", "a.txt": "new", "new.txt": "n"})
    (root / "b.txt").unlink()
    init()
    found = delta()
    assert (found["previous_summary"]["content"], found["current_state"]["authoritative_files"]["README.md"]) == (
        "Baseline",
        "new",
    )
    assert found["changes"]["files"] == {"added": ["new.txt"], "updated": ["README.md", "a.txt"], "removed": ["b.txt"]}
    assert found["changes"]["memories"] == {
        "added": [{"id": added, "preview": "added"}],
        "updated": [{"id": edited, "preview": "edited now"}],
        "removed": [{"id": deleted}],
    }
    assert found["changes"]["documents"] == {
        "added": [{"id": 4, "title": "new"}],
        "updated": [{"id": 1, "title": "a"}],
        "removed": [],
    }


def test_health_counts_calls(anywhere):
    assert anywhere("health_check").keys() == {"status", "timestamp", "uptime", "version"}
    before = anywhere("health_check", detailed=True)["metrics"]["requests"]
    refusal(anywhere, "memory_list")
    after = anywhere("health_check", detailed=True)
    assert [after["metrics"]["requests"][key] - before[key] for key in ("total", "errors")] == [2, 1]
    assert after["database"] == {"memory_db": "connected", "kb_db": "connected"}


@pytest.mark.slow
def test_both_doors_share_one_graph(call, docs, store):
    address = call("memory_store", content="Buoys report hourly")["id"]
    with graphkb.open(store, "tide") as kb:
        native = kb.remember("Written natively")
        kb.in_project("global").remember("Written globally")
        kb.ingest(docs({"page.md": "# Ingested page"}))
        (page,) = call("kb_search", query="ingested page")
        linker(call)(native.id, str(page["id"]))
        assert kb.open_nodes([native.id]).nodes[0].links[0].title == "Ingested page"
        kb.update(address, "Buoys report daily")
        assert texts(kb, "buoys") == ["Buoys report daily"]
    assert contents(call("memory_list")["entries"]) == ["Written natively", "Buoys report daily"]
    assert TIME.fullmatch(call("memory_get", id=address)["updated_at"])
    assert call("kb_get", id=page["id"]) == page


@pytest.mark.slow
def test_a_phrase_is_found_wherever_sqlites_own_tokenizer_finds_it(call):
    text = "Don't open Notepad++ or C# at 09:30; we're paying 1,200 for the user's foo_bar in l'été"
    call("kb_add", title="T", content=text)
    call("memory_store", content=text)
    call("source_ingest", filename="S.txt", content=text)
    pieces = re.findall(r"[^\W_]+", text)
    with closing(sqlite3.connect(":memory:")) as oracle:
        oracle.execute("CREATE VIRTUAL TABLE texts USING fts5(text)")
        oracle.execute("INSERT INTO texts VALUES (?)", [text])
        for query in (*pieces, *map(" ".join, pairwise(pieces)), *text.split(), "1200", "do not", "pay", "20"):
            expected = len(oracle.execute("SELECT 1 FROM texts(?)", [f'"{query}"']).fetchall())
            for tool in ("kb_search", "memory_search", "source_search"):
                assert len(call(tool, query=query, use_fts=True)) == expected, (tool, query)


def test_previews_count_utf16_units(call, docs, tmp_path):
    call("memory_store", content="🌊" * 300)
    call("kb_add", title="T", content="🌊" * 300)
    found, semantic = call("wiki_lint"), call("wiki_lint", lint_mode="semantic", content_preview_length=50)
    call("wiki_export", output_dir="out")
    previews = [
        *(found[name][0]["preview"] for name in ("orphan_memory", "unlinked_kb")),
        *(semantic[name][0]["content_preview"] for name in ("kb_entries", "memory_entries")),
        call("summary_project", project_root=str(docs({})))["knowledge_base"][0]["excerpt"],
        (tmp_path / "out" / "log.md").read_text(),
    ]
    assert [each.count("🌊") for each in previews] == [40, 40, 25, 25, 250, 30]
