"""Exports and pictures are private, replace only what graphkb wrote, and can be interrupted."""

import shutil
import signal
import stat
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import ToolError, entity

import graphkb

RECORD = ".graphkb-export.json"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs modes and signals")


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def open_to_others(folder):
    return [path for path in folder.rglob("*") if stat.S_IMODE(path.stat().st_mode) & 0o077]


@pytest.fixture
def export(kb, door):
    """Runs any export into a folder, and returns its notes."""

    def run(kind, folder):
        if kind == "kb-server":
            return door("kb-server")("wiki_export", project_id="shop", output_dir=str(folder)).get("notes", [])
        return (kb.export_obsidian(folder, "all") if kind == "obsidian" else kb.export(folder, kind)).notes

    return run


@pytest.mark.slow
def test_a_picture_replaces_only_a_picture_that_nobody_has_edited(door, kb, tmp_path):
    call, page = door("native", project="shop"), tmp_path / "index.html"
    page.write_text("<h1>My site</h1>")
    with pytest.raises(ToolError, match="not replaced"):
        call("visualize", output="index.html")
    assert page.read_text() == "<h1>My site</h1>"
    page.write_text("")
    call("visualize", output="index.html")
    kb.remember("Runs billing", about="Orla")
    call("visualize", output="index.html")
    page.write_text(edited := page.read_text().replace("Runs billing", "Runs the shop"))
    with pytest.raises(graphkb.InvalidArgument, match="not replaced"):
        kb.visualize(output=page)
    assert (page.read_text() == edited, "Runs the shop" in edited) == (True, True)


@pytest.mark.parametrize(
    ("kind", "own", "edited"),
    [
        ("obsidian", "Entities/Orla.md", "Entities/Rui.md"),
        pytest.param("kb-server", "index.md", "log.md", marks=pytest.mark.compat),
    ],
)
def test_an_export_spares_and_names_the_users_files(kb, export, tmp_path, kind, own, edited):
    out = tmp_path / "out"
    (out / own).parent.mkdir(parents=True)
    (out / own).write_text("# Orla\n")
    kb.remember("Runs billing", about=["Orla", "Rui"])
    assert own in export(kind, out)[0]
    (out / edited).write_text(mine := (out / edited).read_text() + "Ask about Cork\n")
    kb.remember("Likes green tea", about=["Orla", "Rui"])
    for _ in range(2):
        (note,) = export(kind, out)
        assert (own in note, edited in note) == (True, True)
    kb.forget("Orla")
    kb.forget("Rui")
    export(kind, out)
    assert (contents(out)[own], contents(out)[edited]) == ("# Orla\n", mine)


@pytest.mark.compat
def test_the_automatic_export_spares_a_note_in_the_vault(door, docs, monkeypatch, caplog):
    vault = docs({"Entities/Ada.md": "My own note"})
    monkeypatch.setenv("OBSIDIAN_AUTO_EXPORT", "true")
    monkeypatch.setenv("OBSIDIAN_VAULT_PATH", str(vault))
    door("simple")("create_entities", entities=[entity("Ada"), entity("Bo")])
    assert (contents(vault)["Entities/Ada.md"], "Entities/Bo.md" in contents(vault)) == ("My own note", True)
    assert "Entities/Ada.md" in caplog.text


@pytest.mark.parametrize("kind", ["jsonl", "graphml"])
def test_a_single_file_replaces_only_its_own_earlier_self(kb, tmp_path, kind):
    file = tmp_path / f"graphkb.{kind}"
    for made_by_hand in (lambda: "mine", lambda: file.read_text().replace("billing", "sales")):
        file.write_text(mine := made_by_hand())
        with pytest.raises(graphkb.InvalidArgument, match="not replaced"):
            kb.export(tmp_path, kind)
        assert file.read_text() == mine
        file.unlink()
        kb.export(tmp_path, kind)
        kb.remember("Runs billing")
        kb.export(tmp_path, kind)


def test_an_ingested_file_that_equals_its_page_stays_the_users(kb, docs):
    folder = docs({"documents/plan.md": "# Plan\n"})
    kb.ingest(folder)
    kb.export(folder)
    kb.forget("Plan")
    kb.export(folder)
    assert contents(folder)["documents/plan.md"] == "# Plan\n"


def test_a_link_in_a_pages_place_is_not_written_through(kb, docs):
    vault = docs({"Diary.md": "mine", "Entities/other.md": ""})
    (vault / "Entities" / "Orla.md").symlink_to(vault / "Diary.md")
    kb.remember("Runs billing", about="Orla")
    assert "Entities/Orla.md" in kb.export_obsidian(vault).notes[0]
    assert (vault / "Entities" / "Orla.md").read_text() == "mine"


def test_formats_styles_and_projects_share_a_folder(kb, tmp_path):
    out = tmp_path / "out"
    kb.remember("Runs billing", about="Orla")
    (other := kb.in_project("other")).remember("Lives in Cork", about="Rui")
    kb.export(out)
    kb.export_obsidian(out)
    kb.export_obsidian(out, "canvas")
    other.export_obsidian(out, index=False)
    kb.export(out, "jsonl")
    assert kb.export(out).removed == 0
    assert contents(out).keys() >= {"Entities/Orla.md", "Entities/Rui.md", "Entity Network.canvas", "graphkb.jsonl"}


@posix_only
@pytest.mark.parametrize("more", [(), pytest.param(("kb-server",), marks=pytest.mark.compat)])
def test_every_export_and_picture_is_private(kb, export, tmp_path, more):
    kb.remember("Runs billing", about="Orla")
    kb.topics.create("shop.pumps", "Pumps")
    for kind in ("markdown", "obsidian", "hyperkb", "jsonl", "graphml", *more):
        export(kind, tmp_path / "out" / kind / "new")
    kb.visualize(output=tmp_path / "out" / "pictures" / "graph.html")
    assert (len(contents(tmp_path / "out")) > 15, open_to_others(tmp_path / "out")) == (True, [])


@pytest.mark.parametrize("kind", ["markdown", "obsidian", "hyperkb"])
def test_an_interrupted_export_leaves_no_forgotten_text_for_good(kb, store, export, tmp_path, kind):
    out, names = tmp_path / "out", [f"shop.door{number}" for number in range(4)]

    def interrupt(doing, done, total):
        if doing == "Exporting" and done == 3:
            raise KeyboardInterrupt

    for name in names:
        if kind == "hyperkb":
            kb.topics.create(name, "Pumps")
        else:
            kb.remember(f"Pumps of {name}", about=name, force=True)
    with graphkb.open(store, "shop", progress=interrupt) as stopping, pytest.raises(KeyboardInterrupt):
        stopping.export_obsidian(out, "all") if kind == "obsidian" else stopping.export(out, kind)
    assert "door" in str(contents(out))
    for node in sorted(kb.to_networkx(), reverse=True):  # memories before their entities
        kb.forget(node)
    assert not [note for note in export(kind, out) if "edited" in note]
    assert "door" not in str(contents(out))


KILLED_BEFORE_A_RENAME = """
import os, signal, sys, graphkb
def watch(event, arguments):
    if event == "os.rename" and "memories" in str(arguments[1]):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(watch)
graphkb.open(project="shop").export("out")
"""


@pytest.mark.slow
@posix_only
def test_a_kill_in_the_middle_of_a_page_leaves_no_draft(kb, tmp_path):
    memory = kb.remember("The door code is 7731")
    assert subprocess.run([sys.executable, "-c", KILLED_BEFORE_A_RENAME]).returncode == -signal.SIGKILL
    assert "7731" in str(list(contents(tmp_path / "out").values()))
    kb.forget(memory.id)
    kb.export(tmp_path / "out")
    assert (contents(tmp_path / "out").keys(), "7731" in str(contents(tmp_path / "out"))) == (
        {"index.md", RECORD},
        False,
    )


@pytest.fixture
def old(kb, tmp_path):
    """The exports of an earlier graphkb, whose rows are in `kb`."""
    with zipfile.ZipFile(Path(__file__).parents[1] / "old_exports" / "exports.zip") as archive:
        archive.extractall(folder := tmp_path / "old")
    kb.import_store(folder / "whole")
    return folder


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "place"),
    [
        ("obsidian", "vault"),
        pytest.param("kb-server", "kb-server", marks=pytest.mark.compat),
        ("markdown", "wiki"),
        ("markdown", "cut"),
    ],
)
def test_an_earlier_graphkbs_export_is_refreshed_and_made_private(kb, export, old, tmp_path, kind, place):
    shutil.copytree(old / "wiki", old / "cut", ignore=shutil.ignore_patterns(RECORD, "index.md"))  # as by Ctrl-C
    kb.forget(kb.recall("door code").hits[0].id)
    kb.forget("Rui")
    kb.remember("Likes green tea", about="Orla")
    assert export(kind, old / place) == []
    export(kind, tmp_path / "new")
    assert contents(old / place).keys() == contents(tmp_path / "new").keys()
    assert ("7731" in str(contents(old / place)), "green tea" in str(contents(old / place))) == (False, True)
    assert sys.platform == "win32" or open_to_others(old / place) == []


def test_an_earlier_graphkbs_notes_are_spared_once_edited(kb, old):
    edits = {
        "Entities/Rui.md": ("- Lives in Cork\n", "- Lives in Cork\n- Owes me lunch\n"),
        "Analytics/Insights/Rui.md": ("Lives in Cork", "Lives in Galway"),
        "Visual/Entity Network.canvas": ('"x": 300', '"x": 340'),
        "Knowledge Graph Index.md": ("## Statistics", "See also my diary\n\n## Statistics"),
    }
    for name, (before, after) in edits.items():
        (old / "vault" / name).write_text(contents(old / "vault")[name].replace(before, after))
    (note,) = kb.export_obsidian(old / "vault", "all").notes
    assert [name for name, (_, after) in edits.items() if name in note and after in contents(old / "vault")[name]] == [
        *edits
    ]


@pytest.mark.slow
def test_an_earlier_graphkbs_picture_and_single_files_are_refreshed_unless_edited(kb, old):
    picture = (old / "picture.html").read_text()
    (old / "edited.html").write_text(picture.replace("<footer>", "<footer>For the board"))
    with pytest.raises(graphkb.InvalidArgument, match="not replaced"):
        kb.visualize(output=old / "edited.html")
    kb.remember("Likes green tea", about="Orla")
    written = [
        kb.visualize(output=old / "picture.html"),
        *(kb.export(old / "whole", kind) for kind in ("jsonl", "graphml")),
    ]
    assert ["green tea" in Path(each.path).read_text() for each in written] == [True] * 3
