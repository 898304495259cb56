"""What a memory says stays text in every Markdown export, as a CommonMark renderer sees it."""

import json
import random
from html import unescape

import pytest
from markdown_it import MarkdownIt
from support import SEEDS, node

import graphkb
from graphkb.files import escaping

pytestmark = pytest.mark.slow

RENDERERS = [MarkdownIt("commonmark"), MarkdownIt("commonmark").enable("table")]
PLAIN = [
    r"Her files are in C:\Users\<name>\.ssh",
    r"Write \<img src=x onerror=alert(1)> to hide it",
    r"The share is \\<server>\docs, or \\nas\docs",
    r"Match \d+\.\d+ and \\\<b> and \*stars\*",
    "Type &lt;b&gt; for <b>, <!-- this --> and <?that?>",
    "Look in D:\\",
]
PIECES = (
    *(
        "\\",
        "\\",
        "\\\\",
        "`",
        "`",
        "``",
        "```",
        "~~~",
        "\n",
        "\n",
        "\n\n",
        "\r",
        "    ",
        "\t",
        " ",
        "a",
        "C:\\Users\\",
    ),
    *("<name>", "<img src=x>", "</b>", "<div", "<pre>", "<!--", "-->", "<?", "<", ">", "<1`a@b.c>", "<http://a`b>"),
    *("|", "\n-|-\n", "- ", "> ", "# ", "[", "](", ")", "[[", "]]", "[a]: ", "[[Orla]]", "$", "%%", "*", '"', "\u2028"),
)


def html_in(page):
    tokens = (token for each in RENDERERS for block in each.parse(page) for token in (block, *(block.children or ())))
    return [token.content for token in tokens if token.type.startswith("html_")]


def shown(page):
    return unescape(RENDERERS[0].render(page))


def export_all(kb, door, out):
    kb.export(out / "wiki")
    kb.export_obsidian(out / "vault", "all")
    door("kb-server")("wiki_export", project_id="shop", output_dir=str(out / "flat"))
    cards = json.loads((out / "vault" / "Visual" / "Entity Network.canvas").read_text())["nodes"]
    pages = {path.relative_to(out).as_posix(): path.read_bytes().decode() for path in out.rglob("*.md")}
    return pages | {f"card {number}": card["text"] for number, card in enumerate(cards)}


@pytest.mark.compat
def test_paths_and_tags_show_as_they_were_written(kb, door, tmp_path):
    for text in PLAIN:
        kb.remember(text, about="Orla", force=True)
    kb.remember("Use `List<T>` and $a \\, b$:\n\n```\n<b>\\*\n```", about=r"C:\<dir>", force=True)
    pages = export_all(kb, door, tmp_path / "out")
    assert [(name, html_in(page)) for name, page in pages.items() if html_in(page)] == []
    for place in ("wiki/memories", "vault/Entities", "vault/Analytics/Insights", "flat/memory"):
        there = "".join(page for name, page in pages.items() if name.startswith(place))
        assert [text for text in PLAIN if text not in shown(there)] == []
        assert "`List<T>` and $a \\, b$" in there


def test_an_ingested_export_shows_the_same_texts(kb, tmp_path):
    for text in PLAIN:
        kb.remember(text, force=True)
    kb.export(tmp_path / "out")
    with graphkb.open(tmp_path / "second") as second:
        second.ingest(tmp_path / "out" / "memories")
        assert sorted(shown(node(second, each).text) for each in second.to_networkx()) == sorted(
            f"<p>{text}</p>\n" for text in PLAIN
        )


def test_a_documents_open_html_does_not_wake_the_links_below_it(kb, docs, tmp_path):
    kb.ingest(docs({"a.md": "# Notes\n\n<pre>\nleft open"}))
    kb.link("Notes", kb.remember("Shows <img src=x>").id)
    kb.export(tmp_path / "out")
    assert "<img" not in RENDERERS[0].render((tmp_path / "out" / "documents" / "a.md").read_text())


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.compat
def test_no_text_name_or_type_becomes_html(kb, door, tmp_path, seed):
    chance = random.Random(seed)

    def text(most):
        return "".join(chance.choices(PIECES, k=chance.randint(1, most)))

    entities = [
        {"name": f"{text(4)}{number}", "entityType": f"t{text(3)}", "observations": [f"{text(12)}." for _ in range(3)]}
        for number in range(25)
    ]
    simple = door("simple", project="shop")
    simple("create_entities", entities=entities)
    ends = [[each["name"] for each in chance.sample(entities, 2)] for _ in range(15)]
    simple("create_relations", relations=[{"from": a, "to": b, "relationType": f"r{text(3)}"} for a, b in ends])
    files = [{"filename": f"{text(3)}.txt", "content": f"{text(12)}."} for _ in range(10)]
    door("kb-server")("source_ingest", project_id="shop", files=files)
    pages = export_all(kb, door, tmp_path / "out")
    assert (len(pages) > 250, [(name, page) for name, page in pages.items() if html_in(page)]) == (True, [])


@pytest.mark.parametrize("seed", SEEDS)
def test_backslashes_tags_and_entities_in_any_order_show_as_written(seed):
    chance, pieces = random.Random(seed), ("\\", "\\", "<b>", "</a>", "<!--", "<", ">", "&lt;", "&", "%%", ".", " x")
    for _ in range(1000):
        text = "a" + "".join(chance.choices(pieces, k=8))
        page = escaping.without_html(escaping.as_text(text))
        assert (html_in(page), shown(page)) == ([], f"<p>{text}</p>\n")
