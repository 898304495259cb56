"""mcp-kb-server's files, as a first start and `import` read them."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import ToolError, command

pytestmark = [pytest.mark.compat, pytest.mark.slow]

SAMPLES = Path(__file__).parents[1] / "old_stores" / "kb-server"


def copied(sample, folder):
    folder.mkdir()
    for name in ("memory.sqlite", "kb.sqlite"):
        shutil.copy(SAMPLES / sample / name, folder)
    return folder


def without(record, *keys):
    return {key: value for key, value in record.items() if value is not None and key not in keys}


@pytest.mark.parametrize("sample", [".", "v1.1"])
def test_a_first_start_serves_what_the_old_store_held(door, monkeypatch, tmp_path, sample):
    data, expected = copied(sample, tmp_path / "data"), json.loads((SAMPLES / sample / "expected.json").read_bytes())
    monkeypatch.setenv("DATA_DIR", str(data))
    monkeypatch.delenv("GRAPHKB_STORE")
    call = door("kb-server")
    shown = [each for each in expected["memory"] if each["scope"] != "system" and (each["expires_at"] or "3") > "2050"]
    for project in expected["counts"]["memory_rows_by_project"]:
        listed = call("memory_list", project_id=project)["entries"]
        assert listed == [without(each) for each in reversed(shown) if each["project_id"] == project]
    for document in expected["kb"]:
        assert call("kb_get", id=document["id"], project_id=document["project_id"]) == without(document, "project_id")
    for source in expected.get("sources", ()):
        assert call("source_get", id=source["id"], project_id="tide-app") | {"project_id": "tide-app"} == source
    for link in expected.get("wiki_links", ()):
        (found,) = call("wiki_links", entry_id=link["source_id"], project_id="tide-app")["outbound"]
        assert found.items() <= link.items()
    assert all((data / name).read_bytes() == (SAMPLES / sample / name).read_bytes() for name in expected["files"])
    assert sorted(each.name for each in data.iterdir()) == ["kb.graphkb", "kb.sqlite", "memory.sqlite"]


def test_lint_and_projects_carry_over_and_a_second_import_adds_nothing(door, tmp_path):
    data = copied(".", tmp_path / "data")
    first = command("import", data)
    assert [first[name] for name in ("memories", "documents", "sources", "links")] == [5, 4, 2, 3]
    status = command("status")
    assert status["projects"] == {"tide-app": 7, "moss-site": 2, "global": 1, "empty-project": 0}
    assert (command("import", data / "kb.sqlite")["known"], command("status")["changes"]) == (14, status["changes"])
    call = door("kb-server")
    found = call("wiki_lint", project_id="tide-app")
    assert ([each["slug"] for each in found["stale_sources"]], found["missing_index"]) == (["ports"], False)
    assert [(each["relation"], each["source_exists"]) for each in found["broken_links"]] == [("extends", False)]
    assert call("kb_add", title="Next", content="x") == {"id": 6}


def test_a_second_store_keeps_its_documents_under_new_numbers(door, tmp_path):
    command("import", copied("v1.1", tmp_path / "first"))
    assert command("import", copied(".", tmp_path / "second"))["renumbered"] == 1
    call = door("kb-server")
    assert [call("kb_get", id=number)["title"] for number in (1, 6)] == ["Old doc", "Données de marée"]
    assert len(call("wiki_links", entry_id="6", project_id="tide-app")["inbound"]) == 1


def test_the_oldest_layout_odd_rows_and_a_live_log_are_read(door, tmp_path):
    with (
        closing(sqlite3.connect(tmp_path / "memory.sqlite")) as memory,
        closing(sqlite3.connect(tmp_path / "kb.sqlite")) as kb,
    ):
        memory.executescript("""
            PRAGMA journal_mode = WAL;
            CREATE TABLE memory (created_at, content, id, tags, expires_at);
            INSERT INTO memory VALUES ('2024-01-02 03:04:05', 'old', 'a', 'x, y', 'next week');
            CREATE TABLE wiki_links (id, project_id, source_id, source_type,
                target_id, target_type, relation, created_at);
            INSERT INTO wiki_links VALUES ('l1', 'legacy', 'a', 'memory', '9', 'kb', NULL, '2024-01-03'),
                ('l2', 'legacy', 'a', 'memory', '9', 'kb', NULL, '2024-01-03'),
                ('l3', 'legacy', 'a', 'odd', '9', 'kb', '', '');
        """)
        kb.executescript("""
            CREATE VIRTUAL TABLE kb_fts USING fts5(title, content, source);
            INSERT INTO kb_fts (rowid, title, content, source) VALUES (4, 'Doc', 'text', '');
        """)
        assert len(command("import", tmp_path)["problems"]) == 2
    call = door("kb-server")
    assert call("memory_get", id="a", project_id="legacy") == {
        "id": "a",
        "scope": "default",
        "project_id": "legacy",
        "content": "old",
        "tags": ["x", "y"],
        "created_at": "2024-01-02T03:04:05.000Z",
    }
    assert call("kb_get", id=4) == {"id": 4, "title": "Doc", "content": "text"}
    assert call("kb_add", title="New", content="x", project_id="legacy") == {"id": 10}
    assert [each["target_id"] for each in call("wiki_lint", project_id="legacy")["broken_links"]] == ["9", "9"]


def test_a_damaged_old_file_is_an_error_and_not_an_empty_store(door, monkeypatch, tmp_path):
    data = copied(".", tmp_path / "data")
    (data / "kb.sqlite").write_bytes(b"not a database" * 100)
    monkeypatch.setenv("DATA_DIR", str(data))
    with pytest.raises(ToolError, match=r"kb\.sqlite cannot be read"):
        door("kb-server")("memory_list", project_id="tide-app")
