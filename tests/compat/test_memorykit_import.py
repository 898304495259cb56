"""Importing MemoryKit's folders."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from layer_support import card, configure, contents, titles
from support import command, edges, found, memory_texts

pytestmark = pytest.mark.compat

SAMPLE = Path(__file__).parents[1] / "old_stores" / "memorykit"
EXPECTED = json.loads((SAMPLE / "expected.json").read_bytes())
LABELS = {"tags": "", "importance": 0.3, "created": "2026-01-02"}


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(SAMPLE / ".memorykit", tmp_path / "home" / ".memorykit")


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.slow
def test_the_first_start_imports_the_sample_and_leaves_it_alone(old, door, monkeypatch):
    before, kit = snapshot(old), door("memorykit")
    for name, expected in EXPECTED["entries"].items():
        monkeypatch.setenv("MEMORYKIT_PROJECT", f"/code/{name}")
        listed = contents(kit, "global" if name == "(global)" else "project")
        assert Counter(each["layer"] for each in listed) == EXPECTED["counts"][name]
        if name == "route-planner":  # the two had one id
            expected = [expected[0], expected[1] | {"id": "e_1798156801_ee02"}]
        assert sorted(listed, key=lambda each: each["id"]) == sorted(expected, key=lambda each: each["id"])
    assert kit("store_memory", content="Tiles are 256 pixels wide.")["stored"]
    assert snapshot(old) == before


@pytest.mark.slow
def test_fields_costs_files_and_the_entity_graph_arrive(old, door, kb, monkeypatch):
    monkeypatch.setenv("MEMORYKIT_PROJECT", "/code/bike-shop")
    kit, shop = door("memorykit"), kb.in_project("bike-shop")
    for fields in EXPECTED["extra_fields"]:
        shown = kit("retrieve_context", query=fields["title"], max_tokens=1000)
        assert all(f"- **{key}**: {fields[key]}\n" in shown for key in fields.keys() - {"title", "acquisition"})
    assert "~1k tokens, ~4 tool calls\n" in kit("retrieve_context", query="Firebase")
    assert kit("list_memories")["project"]["facts"]["files"] == ["general.md", "receipts.md", "technology.md"]
    assert [each for each in edges(shop) if each[1] != "about"] == [
        ("Till", "depends", "Printer"),
        ("Till", "uses", "SQLite"),
    ]
    assert [(each.type, len(each.memories)) for each in shop.open_nodes(["Till"]).nodes] == [("service", 1)]
    assert not kit("store_memory", content="use SQLite for the till because it must work offline")["stored"]
    kit("forget_memory", entry_id="e_1798156800_edec")
    assert edges(shop) == []


def test_a_repeat_adds_nothing_and_brings_nothing_back(old, kb):
    first = kb.import_store(old)
    assert (first.memories, first.relations, first.renumbered, first.problems) == (EXPECTED["total_entries"], 2, 1, [])
    shop = kb.in_project("bike-shop")
    shop.forget([*found(shop, "jam", kinds=["memory"]), "Printer"])
    changes = kb.status().changes
    assert kb.import_store(old).added() == kb.in_project("global").import_store(old / "bike-shop").added() == {}
    assert kb.status().changes == changes


@pytest.mark.slow
def test_init_and_the_command_import_it(old, tmp_path, monkeypatch):
    assert command("import", old / "route-planner")["projects"] == ["route-planner"]
    (tmp_path / "code").mkdir()
    monkeypatch.chdir(tmp_path / "code")
    (done,) = command("init", "--client", "cursor", "--import", "~/.memorykit")["imports"]
    assert (done["result"]["memories"], done["result"]["known"]) == (8, 2)


def test_imported_settings_outlast_the_folder_and_importing_consolidates_nothing(old, kb, clock):
    configure("working: {decay_threshold_days: 30}", "bike-shop")
    clock.set("2027-01-10T00:00:00Z")
    kb.import_store(old)
    shutil.rmtree(old)
    assert kb.in_project("bike-shop").consolidate().pruned == 0
    clock.advance(30)
    assert kb.in_project("bike-shop").consolidate().pruned == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_hand_added_lines_are_kept_and_faults_are_reported(docs, kb, door, encoding):
    kept = card("Café", "Opens early\nbut not on Sundays", **LABELS) + "\nAsk the baker"
    text = f"# Facts\n\n{kept}\n\n## More\n{card('Undated', 'Lost', tags='', importance=0.2)}"
    folder = docs({"facts/general.md": text.replace("\n", "\r\n").encode(encoding), "entity-graph.json": "[1"})
    first, second = kb.import_store(folder).problems
    assert first.endswith("general.md:12: the entry has no usable created")
    assert "entity-graph.json: it is not a JSON object" in second
    assert memory_texts(kb) == [card("Café", "Opens early\nbut not on Sundays", note="Ask the baker")]
    assert titles(door("memorykit", project="shop")("retrieve_context", query="baker")) == ["Café"]


def test_projects_named_like_a_layer_or_global_stay_projects(docs, kb):
    files = {f"{name}/facts/general.md": card(name, f"All about {name}", **LABELS) for name in ("facts", "global")}
    assert kb.import_store(docs(files)).memories == 2
    assert list(kb.status().layers) == ["facts", "global-project"]
