"""PDF, CSV, JSON and YAML, and watching a folder."""

import json
import shutil
import signal
import subprocess
import threading

import pytest
from pdf_support import pdf
from support import COMMAND, edges, found, node, run

from graphkb.text import passages

PRICES = 'name,price,note\nCafé,3.5,"hot, strong"\nTea,2,\n'
PRICES_TEXT = "name: Café | price: 3.5 | note: hot, strong\nname: Tea | price: 2 | note:"


def test_a_hit_in_a_pdf_cites_its_page(kb, docs):
    folder = docs({"manual.PDF": pdf("Introduction", "", "Filler line.\n" * 30, "Bleed the valve\nbefore winter.")})
    kb.ingest(folder)
    (hit,) = kb.recall("when to bleed the valve").hits
    assert (hit.kind, hit.page, hit.text) == ("source", 4, "Bleed the valve\nbefore winter.")
    assert node(kb, "manual.pdf", line=hit.lines[0]).text == hit.text
    assert b"manual.PDF, page 4" in run("recall", "valve", "--project", "shop").stdout


def test_each_unreadable_file_is_named_with_its_cause_and_the_others_proceed(kb, docs):
    files = {
        "a.pdf": pdf("Secret", password="open sesame"),
        "b.pdf": pdf("", ""),
        "c.pdf": pdf("Cut short")[:400],
        "d.csv": "a,b;c\n1,2;3\n",
        "e.csv": 'name,price\n\nTea,2\n"Café,3,5\nJuice,4\n',
        "no-copying.pdf": pdf("Readable", password=""),
        "ok.md": "Fine",
    }
    result = kb.ingest(docs(files))
    assert (result.added, result.skipped) == (2, {"encrypted": 1, "scanned": 1, "damaged": 1, "ambiguous": 2})
    causes = ("password", "OCR", "damaged", "commas or by semicolons", "row 4 is not valid CSV")
    assert [cause in problem for cause, problem in zip(causes, result.problems, strict=True)] == [True] * 5


SAVED = {
    "plain": PRICES.encode(),
    "BOM and CRLF": PRICES.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16 and tabs": "name\tprice\tnote\nCafé\t3.5\thot, strong\nTea\t2\t\n".encode("utf-16"),
    "cp1252 and semicolons": "name;price;note\nCafé;3.5;hot, strong\nTea;2;\n".encode("cp1252"),
    "declared": "sep=|\nname|price|note\nCafé|3.5|hot, strong\nTea|2\n".encode(),
    "blank rows": ("\n,,\n" + PRICES.replace("\nTea", "\n\n , ,\nTea") + ",,\n").encode(),
    "in a block of code": f"```csv\n{PRICES}```\n".encode(),
    "a title": f"Price list\n\n{PRICES}".encode(),
    "padded titles": f"Price list,,\nExported, March 2026\n,,\n{PRICES}".encode(),
    "an empty last column": PRICES.replace("\n", ",\n").encode(),
    "spaces and a line break": 'name, price, note\n Café , 3.5, "hot,\nstrong"\nTea, 2,\n'.encode(),
}


@pytest.mark.slow
@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_a_table_reads_the_same_however_it_was_saved(kb, docs, saved):
    assert kb.ingest(docs({"prices.csv": saved})).problems == []
    assert node(kb, "prices.csv").text == PRICES_TEXT


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("name;price\nTea;2,5\nCafé;3,5\n", "name: Tea | price: 2,5\nname: Café | price: 3,5"),
        ("note\nhello, world\nbye\nagain\n", "note: hello, world\nnote: bye\nnote: again"),
        (",name\n0,Tea\n", "column 1: 0 | name: Tea"),
        ("name,price\n", "name | price"),
        ("", ""),
    ],
)
def test_tables_of_unusual_shape(kb, docs, content, text):
    kb.ingest(docs({"table.csv": content}))
    assert node(kb, "table.csv").text == text


@pytest.mark.parametrize("separate_rows", [20_000, 5], ids=["a small table", "a large table"])
def test_a_hit_in_a_table_cites_the_row_that_a_spreadsheet_shows(kb, docs, monkeypatch, separate_rows):
    monkeypatch.setattr(passages, "SEPARATE_ROWS", separate_rows)
    rows = [f"part{number},shelf" for number in range(300)]
    rows[100:100] = ["", '"two\nlines",shelf', "gasket,drawer"]
    kb.ingest(docs({"stock.csv": "\n".join(["Workshop inventory", "item,place", *rows])}))
    for query, row in (("gasket", 105), ("part0", 3), ("part299", 305)):
        (hit,) = kb.recall(query).hits
        assert (hit.row, hit.lines[0]) == (row, row)
        assert hit.text.startswith(f"item: {query} |")
    assert found(kb, "inventory") == [hit.id]


def test_json_and_yaml_are_cited_by_line(kb, docs):
    settings = json.dumps({"filler": list(range(400)), "city": "Köln 😀", "path": "C:\\u00e9", "bell": "\a"}, indent=1)
    kb.ingest(docs({"settings.json": settings, "deploy.yml": "service:\n  region: frankfurt\n"}))
    (hit,) = kb.recall("koln").hits
    assert hit.lines[0] <= 404 <= hit.lines[1]
    assert json.loads(node(kb, "settings.json").text) == json.loads(settings)
    assert [(each.kind, each.lines) for each in kb.recall("frankfurt").hits] == [("source", [1, 2])]


def test_pages_link_to_sources(kb, docs):
    kb.ingest(
        docs(
            {
                "a.md": "[[paper.pdf#page=2]] [prices](data/prices.csv)",
                "lib/paper.pdf": pdf("x"),
                "data/prices.csv": PRICES,
            }
        )
    )
    assert edges(kb) == [("a", "links_to", "paper.pdf"), ("a", "links_to", "prices.csv")]


@pytest.mark.slow
def test_watch_keeps_a_folder_current_until_it_is_interrupted(kb, docs):
    folder = docs({"a.md": "alpha"})
    arguments = ["ingest", folder, "--watch", "--json", "--project", "shop"]
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE) as watcher:
        try:
            assert json.loads(watcher.stdout.readline())["added"] == 1
            (folder.parent / "new").mkdir()
            (folder.parent / "new" / "b.md").write_text("bravo")
            (folder.parent / "new").rename(folder / "new")
            assert json.loads(watcher.stdout.readline())["added"] == 1
            (folder / "a.md").unlink()
            assert json.loads(watcher.stdout.readline())["removed"] == 1
        finally:
            watcher.send_signal(signal.SIGINT)
    assert (watcher.returncode, len(found(kb, "bravo")), found(kb, "alpha")) == (0, 1, [])


@pytest.mark.slow
def test_watch_goes_on_when_the_folder_is_removed_and_made_again(kb, docs):
    folder = docs({"a.md": "alpha"})
    with subprocess.Popen([*COMMAND, "ingest", folder, "--watch", "--json"], stdout=subprocess.PIPE) as watcher:
        giving_up = threading.Timer(60, watcher.kill)
        giving_up.start()

        def await_one(outcome):
            assert any(json.loads(line)[outcome] for line in watcher.stdout)

        try:
            await_one("added")
            shutil.rmtree(folder)
            await_one("removed")
            for name in ("b.md", "c.md"):
                docs({name: "text"})
                await_one("added")
        finally:
            giving_up.cancel()
            watcher.send_signal(signal.SIGINT)
