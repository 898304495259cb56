import json
import re
from itertools import pairwise

import pytest
import yaml
from support import ToolError, command, entity, relation

import graphkb

ODD_NAMES = [
    *(
        "a/b",
        "a:b",
        "A/B",
        "a-b",
        "../../out",
        "..",
        "",
        "CON",
        "nul.txt",
        "C# [1]|^x",
        "é",
        "e\u0301",
        "x" * 400,
        "x" * 401,
    ),
    *("line\nbreak", "Knowledge Graph Index", "note.md", 'say "hi": <b>', ".hidden", "山田", "a", "b"),
]


@pytest.fixture
def call(door, clock):
    opened = door("simple")
    ada = entity("Ada", "person", "One", "Two\nlines", "x" * 51, "Four")
    opened("create_entities", entities=[ada, entity("Acme: Ltd", "small firm")])
    opened("create_relations", relations=[relation("Ada", "Acme: Ltd", "works_at"), relation("Nobody", "Ada")])
    return opened


def exported(call, vault, **options):
    call("export_to_obsidian", vaultPath=str(vault), **options)
    return {
        file.relative_to(vault).as_posix(): file.read_text(encoding="utf-8")
        for file in vault.rglob("*")
        if file.is_file() and file.name != ".graphkb-export.json"
    }


@pytest.mark.compat
def test_markdown(call, tmp_path):
    assert call("export_to_obsidian", vaultPath="vault") == {
        "success": True,
        "vaultPath": "vault",
        "format": "markdown",
        "entityCount": 2,
        "relationCount": 2,
        "timestamp": "2026-03-04T12:00:00.000Z",
    }
    assert exported(call, tmp_path / "vault") == {
        "Entities/Ada.md": (
            f"# Ada\n\n**Type:** person\n**Created:** 2026-03-04\n\n## Observations\n\n- One\n- Two\n  lines\n"
            f"- {'x' * 51}\n"
            "- Four\n\n## Relationships\n\n- **works_at** → [[Acme- Ltd|Acme: Ltd]]\n- **knows** ← Nobody\n\n"
            "---\nTags: #person #memory-entity\n"
        ),
        "Entities/Acme- Ltd.md": (
            "# Acme: Ltd\n\n**Type:** small firm\n**Created:** 2026-03-04\n\n## Observations\n\n## Relationships\n\n"
            "- **works_at** ← [[Ada]]\n\n---\nTags: #small-firm #memory-entity\n"
        ),
        "Knowledge Graph Index.md": (
            "# Knowledge Graph Index\n\n*Exported from graphkb*\n\n## Statistics\n\n- **Total Entities:** 2\n"
            "- **Total Relations:** 2\n- **Last Updated:** 2026-03-04T12:00:00.000Z\n\n## Entities by Type\n\n"
            "### person (1)\n\n- [[Ada]]\n\n### small firm (1)\n\n- [[Acme- Ltd|Acme: Ltd]]\n\n## Relationships\n\n"
            "- [[Ada]] **works_at** [[Acme- Ltd|Acme: Ltd]]\n- Nobody **knows** [[Ada]]\n"
        ),
    }


@pytest.mark.compat
def test_dataview(call, tmp_path):
    files = exported(call, tmp_path / "vault", format="dataview")
    assert files.keys() == {"Insights/Ada.md", "Insights/Acme- Ltd.md", "Business Intelligence.md"}
    before, front_matter, body = files["Insights/Ada.md"].split("---\n", 2)
    fields = {
        "entity_name": "Ada",
        "entity_type": "person",
        "observation_count": 4,
        "tags": ["person", "memory-entity"],
    }
    assert (before, yaml.safe_load(front_matter)) == ("", fields)
    assert (
        "# Ada\n\n## Overview\n\n**Entity Type:** `person`\n\n## Observations\n\n1. One\n2. Two\n   lines\n3. " in body
    )
    assert "## Related Entities\n\n```dataview\n" in body
    assert files["Business Intelligence.md"].count("```dataview\nTABLE") == 3


@pytest.mark.compat
def test_canvas(call, tmp_path):
    card = {"type": "text", "y": 0, "width": 250, "height": 150}
    text = f"**Ada**\n*person*\n\n• One\n• Two lines\n• {'x' * 47}...\n... and 1 more"
    assert json.loads(exported(call, tmp_path / "new" / "vault", format="canvas")["Entity Network.canvas"]) == {
        "nodes": [
            card | {"id": "Ada", "text": text, "x": 0, "color": "#4CAF50"},
            card | {"id": "Acme: Ltd", "text": "**Acme: Ltd**\n*small firm*", "x": 300, "color": "#757575"},
        ],
        "edges": [{"id": "Ada-Acme: Ltd", "fromNode": "Ada", "toNode": "Acme: Ltd", "label": "works_at"}],
    }


@pytest.mark.compat
def test_all_on_a_store_that_was_never_written_with_and_without_indexes(door, tmp_path):
    canvas, indexes = (
        {"Visual/Entity Network.canvas"},
        {"Knowledge Graph Index.md", "Analytics/Business Intelligence.md"},
    )
    assert exported(door("simple"), tmp_path / "a", format="all").keys() == canvas | indexes
    assert exported(door("simple"), tmp_path / "b", format="all", autoIndex=False).keys() == canvas


@pytest.mark.slow
@pytest.mark.compat
def test_odd_names_get_separate_files_inside_the_vault_and_every_link_resolves(door, tmp_path):
    call, vault = door("simple"), tmp_path / "deep" / "er" / "vault"
    call(
        "create_entities",
        entities=[entity(name, name, "See [[a/b]], [[Nowhere]] and <script>", "```") for name in ODD_NAMES],
    )
    pairs = [relation(source, target, kind) for source, target in pairwise(ODD_NAMES) for kind in "xy"]
    call("create_relations", relations=pairs)
    files = exported(call, vault, format="all")
    assert len({name.casefold() for name in files}) == 2 * len(ODD_NAMES) + 3
    assert sum(file.is_file() for file in (tmp_path / "deep").rglob("*")) == len(files) + 1  # and their record
    assert not [name for name in files if re.search(r'[<>:"\\|?*#^\[\]\n]|/\.|/(con|nul)\.', name, re.IGNORECASE)]
    assert not [name for name, text in files.items() if "<script>" in text.replace("\\<", "")]
    insights = [yaml.safe_load(text.split("---\n")[1]) for name, text in files.items() if "Insights/" in name]
    assert sorted(each["entity_name"] for each in insights) == sorted(ODD_NAMES)
    canvas = json.loads(files["Visual/Entity Network.canvas"])
    assert len({each["id"] for each in canvas["nodes"] + canvas["edges"]}) == len(ODD_NAMES) + len(pairs)
    assert {each[end] for each in canvas["edges"] for end in ("fromNode", "toNode")} == {
        each["id"] for each in canvas["nodes"]
    }
    stems = {name.removeprefix("Entities/").removesuffix(".md") for name in files if name.startswith("Entities/")}
    assert {link for text in files.values() for link in re.findall(r"\[\[(.*?)(?:\|.*?)?\]\]", text)} == stems
    with graphkb.open(tmp_path / "check") as kb:
        kb.ingest(vault)
        assert kb.lint().broken_links == []


@pytest.mark.compat
def test_notes_are_refreshed_and_those_of_deleted_entities_removed(call, tmp_path):
    exported(call, tmp_path / "vault")
    call("delete_entities", entityNames=["Acme: Ltd"])
    files = exported(call, tmp_path / "vault")
    assert ("works_at" in files["Entities/Ada.md"], "Entities/Acme- Ltd.md" in files) == (False, False)


@pytest.mark.compat
def test_a_link_out_of_the_vault_is_not_written_through(call, tmp_path):
    for name in ("vault", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "vault" / "Entities").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(ToolError, match=r"Obsidian export failed: .*Entities is a link to a place outside"):
        exported(call, tmp_path / "vault")
    assert list((tmp_path / "elsewhere").iterdir()) == []


@pytest.mark.compat
def test_auto_export_follows_each_create_and_its_failure_does_not_fail_the_call(door, tmp_path, monkeypatch, capfd):
    for name, value in {"AUTO_EXPORT": "true", "VAULT_PATH": tmp_path / "vault", "EXPORT_FORMAT": "dataview"}.items():
        monkeypatch.setenv(f"OBSIDIAN_{name}", str(value))
    door("simple")("create_entities", entities=[entity("Ada")])
    assert (tmp_path / "vault" / "Insights" / "Ada.md").is_file()
    monkeypatch.setenv("OBSIDIAN_VAULT_PATH", str(tmp_path / "vault" / "Insights" / "Ada.md"))
    assert door("simple")("create_entities", entities=[entity("Bob")]) == [entity("Bob")]
    assert capfd.readouterr().out == ""


def test_the_command_and_python_export_natively_written_entities_too(kb, tmp_path):
    kb.remember("Runs billing", about="Orla")
    assert command("export", "one", "--format", "obsidian", "--style", "all", "--project", "shop")["files"] == 5
    assert kb.export_obsidian(tmp_path / "two", index=False).files == 1
    assert "- Runs billing\n" in (tmp_path / "two" / "Entities" / "Orla.md").read_text()
