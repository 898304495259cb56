"""Links and tables as people write them."""

import pytest
from support import edges, node


@pytest.mark.slow
@pytest.mark.parametrize("top", [".obsidian/app.json", ".git/HEAD"])
def test_a_link_to_a_file_that_is_never_ingested_is_not_broken_wherever_the_file_is(kb, docs, top):
    links = "[[x.py]] [[code/x.py]] [[other/x.py]] [[gone.py]] [[later.sh]]"
    folder = docs({top: "", "notes/a.md": links, "src/code/x.py": ""})
    kb.ingest(folder)
    assert sorted(each.target for each in kb.lint().broken_links) == ["gone.py", "later.sh", "other/x.py"]

    kb.ingest(docs({"notes/a.md": f"{links} and more"}))
    docs({"later.sh": ""})
    kb.lint(fix=True)
    assert sorted(each.target for each in kb.lint().broken_links) == ["gone.py", "other/x.py"]


def test_a_node_wins_over_a_distant_file_of_its_name(kb, docs):
    kb.remember("Runs the shop's site", about="Node.js")
    kb.ingest(docs({"a.md": "[[Node.js]] [[x.py]]", "code/Node.js": "", "code/x.py": ""}))
    assert ("a", "links_to", "Node.js") in edges(kb)
    assert kb.lint().broken_links == []


@pytest.mark.slow
def test_a_heading_may_have_spaces_around_its_sign(kb, docs):
    files = {"a.md": "[[Note# Heading]] [[Other # Heading|shown]] [[Third#]] [[C# basics]] [[Learning F#]]"}
    targets = ["C# basics", "Learning F#", "Note", "Other", "Third"]
    kb.ingest(docs(files | {f"{name}.md": "" for name in [*targets, "C"]}))
    assert [target for _, _, target in edges(kb)] == targets
    assert kb.lint().broken_links == []


@pytest.mark.parametrize("content", ["```csv\n{}", "{}```\n", "{}\n```,\n", "```\nsep=,\n{}~~~", "{}```\n\n```csv\n"])
def test_a_stray_fence_is_no_row_of_a_table(kb, docs, content):
    kb.ingest(docs({"prices.csv": content.format('name,note\nTea,"see\n```\nbelow"\n')}))
    assert node(kb, "prices.csv").text == "name: Tea | note: see ``` below"
