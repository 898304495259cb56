"""The docs say what the product does."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from graphkb.cli.main import cli
from graphkb.store.graph import queries

ROOT = Path(__file__).parents[2]


def examples(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert found
    return found


def page_section(page, heading):
    return (ROOT / page).read_text(encoding="utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]


def test_the_reference_is_current():
    generated = subprocess.run(
        [sys.executable, ROOT / "scripts" / "reference.py"], capture_output=True, check=True
    ).stdout
    assert (ROOT / "docs" / "reference" / "operations.md").read_bytes() == generated, (
        "run: python scripts/reference.py > docs/reference/operations.md"
    )


def test_every_command_is_documented():
    manual = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").rglob("*.md"))
    assert [name for name in cli.commands if not re.search(rf"(## |\| `){name.replace('-', '_')}\b", manual)] == []


def test_the_readmes_python_prints_what_it_says(capsys):
    exec("\n".join(examples("README.md", "python")), {})
    assert capsys.readouterr().out.splitlines()[:2] == [
        "Backups run at 03:30",
        "[['Database', 'Backups run at 03:30']]",
    ]


def test_the_guide_runs_from_top_to_bottom():
    names = {}
    exec("\n".join(examples("docs/start/guide.md", "python")), names)
    with names["kb"] as kb:
        assert kb.recall("standup").hits[0].text == "Standup is at 10:15"


@pytest.mark.parametrize("page", ["topics", "gates"])
def test_the_assertions_in_a_page_hold(page):
    names = {}
    exec("\n".join(examples(f"docs/use/{page}.md", "python")), names)
    with names["kb"] as kb:
        assert kb.status().counts["memories"]


def test_the_notebook_pages_python_runs():
    names = {}
    exec("\n".join(examples("docs/use/notebooks.md", "python")), names)
    with names["kb"] as kb:
        assert len(names["march"].to_networkx()) < len(kb.to_networkx())


@pytest.mark.parametrize("query", examples("docs/use/cypher.md", "cypher"), ids=lambda query: query[:30])
def test_each_cypher_example_finds_something(kb, docs, query):
    kb.remember("Invoices go out monthly", about=["Team", "Releases"], tags=["billing"], created_at="2026-02-01")
    kb.ingest(docs({"a.md": "[[Release checklist]]", "b.md": "# Release checklist"}))
    assert kb.cypher(query).rows


def test_the_docs_have_no_broken_links(kb):
    kb.ingest(ROOT / "docs")
    for name in ("README.md", "CHANGELOG.md"):
        kb.ingest(ROOT / name)
    findings = kb.lint()
    assert (findings.broken_links, findings.orphans) == ([], [])


def test_every_named_query_is_used():
    code = "".join(file.read_text(encoding="utf-8") for file in (ROOT / "graphkb").rglob("*.py"))
    assert [name for name in queries.catalogue() if f'"{name}"' not in code] == []
    listed = re.findall(r"^\| `(\w+)` \|", page_section("docs/use/cypher.md", "Named queries"), re.MULTILINE)
    assert listed == list(queries.for_exploring())
