"""A purge lasts, gives no guess away, and fails where it could not erase."""

import hashlib
import json
import os
import shutil
from pathlib import Path

import pytest
from made_up_keys import Keys
from purge_support import SECRET, search
from support import entity, memory_texts, run
from sync_support import settle

import graphkb
from graphkb.model import bookkeeping, ids
from graphkb.model.rows import Node
from graphkb.redaction.fingerprints import Fingerprint
from graphkb.store import preferences
from graphkb.store.journal.journal import END

PIN = "k4711"
PAGE = f"# Safe\n\nIt stands in the loft.\nThe code is {PIN}, says Ann.\n"


def rows(kb):
    return [row for _, changed in kb._workspace.store.journal.commits(END) for row in changed]


def contents(kb):
    latest = {row.id: row for row in rows(kb) if isinstance(row, Node) and row.path}
    return {Path(row.path).name: row.content for row in latest.values() if row.state == "live"}


@pytest.fixture
def move_home(monkeypatch, tmp_path):
    """Lets the test go on as an account that lacks the key of the purges so far."""
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)
    return lambda name: monkeypatch.setenv("HOME", str(tmp_path / name))


@pytest.mark.parametrize(
    "changed",
    [PAGE + "More.\n", f"All is new: [[{PIN}]] opens it.\n", f"---\ntags: [{PIN}]\n---\n# {PIN.upper()}\n"],
    ids=["added to", "reworded", "moved to the title"],
)
def test_a_purged_text_stays_out_when_its_file_changes(kb, store, docs, changed):
    kb.ingest(root := docs({"safe.md": PAGE}))
    kb.purge(text=PIN)
    assert kb.ingest(root).unchanged == 1
    again = kb.ingest(docs({"safe.md": changed}))
    assert again.updated == 1 and "stays out" in again.notes[0]
    assert search(store, PIN) == []
    assert ids.derived("entity", kb._workspace.caller.space, PIN) not in {row.id for row in rows(kb)}


def test_it_stays_out_of_a_moved_file_and_for_an_account_without_the_key(kb, store, docs, move_home):
    kb.ingest(root := docs({"safe.md": PAGE, "codes.csv": f"door,code\nback,{PIN}\n"}))
    kb.purge(text=PIN)
    move_home("teammate")
    changed = {
        "safe.md": PAGE.replace("It stands in the loft", "New"),
        "codes.csv": f"door,code\nside,k1\nback,{PIN}\n",
    }
    assert kb.ingest(docs(changed | {"copy.md": PAGE + "More.\n"})).updated == 2
    assert search(store, PIN) == []
    docs({"safe.md": PAGE.replace(PIN, "in the vault")})
    kb.ingest(root)
    assert "The code is in the vault, says Ann." in contents(kb)["safe.md"]


@pytest.mark.parametrize("secret", [SECRET, Keys().draw(30)], ids=["long", "random"])
def test_a_long_text_stays_out_of_every_file(kb, store, docs, secret):
    kb.remember(f"The pin is {secret}")
    kb.purge(text=secret)
    kb.ingest(docs({"new.md": f"Quite other words around {secret} here\n"}))
    assert contents(kb) == {"new.md": "Quite other words around (purged) here\n"}


def test_ingest_tests_no_guess_at_a_short_text(kb, docs):
    kb.ingest(docs({"safe.md": PAGE}))
    kb.purge(text=PIN)
    kb.ingest(docs({"guesses.md": (guesses := f"k4710 {PIN} k4712\n")}))
    assert contents(kb)["guesses.md"] == guesses


def test_a_page_that_was_purged_by_its_id_stays_out(kb, store, docs):
    kb.ingest(docs({"safe.md": PAGE}))
    kb.purge([kb.recall("loft").hits[0].id])
    assert kb.ingest(docs({"safe.md": PAGE + "More.\n"})).added == 0
    assert search(store, PIN) == []


@pytest.mark.compat
def test_a_purged_text_stays_out_of_another_import(kb, store, tmp_path):
    file = tmp_path / "memory.jsonl"
    file.write_text(json.dumps({"type": "entity", **entity("Safe", "thing", f"opens with {PIN}")}))
    kb.import_store(file)
    kb.export(tmp_path / "export", "jsonl")
    kb.purge(text=PIN)
    file.write_text(json.dumps({"type": "entity", **entity("Safe", "thing", f"{PIN} is its code")}))
    kb.import_store(file)
    kb.import_store(tmp_path / "export")
    assert memory_texts(kb) == ["(purged) is its code", "opens with (purged)"]
    assert search(store, PIN) == []


def test_nothing_in_the_journal_confirms_a_guess_at_a_short_text(kb, docs):
    kb.ingest(docs({"safe.md": PAGE}))
    kb.remember(f"The safe's code is {PIN}", about=["Safe"])
    assert kb.remember("The safe's code is k9999", about=["Safe"]).conflicts
    kb.purge(text=PIN)
    (notice,) = (row.extra["purge"] for row in rows(kb) if "purge" in row.extra)
    told = [Fingerprint(*each) for each in (*notice["fingerprints"], *notice.get("keyed", ()))]
    assert [each.find(PIN.encode()) for each in told] == [None]
    assert hashlib.blake2b(PAGE.encode(), digest_size=12).hexdigest() not in repr(rows(kb))
    assert not any(row.lookalikes for row in rows(kb) if isinstance(row, Node))


def test_machines_without_the_key_purge_their_own_copies_of_short_texts(machine, prefix, move_home):
    laptop, desktop = machine("laptop"), machine("desktop")
    laptop.kb.remember(f"Doors: front a1111, back {PIN}, side b2222, roof c3333")
    settle(laptop, desktop)
    desktop.kb.remember(f"Ann was told {PIN} on Monday", force=True)
    preferences.write(laptop.path, {"sync_bucket": "absent"})
    for secret in ("a1111", "b2222", PIN):
        with pytest.raises(graphkb.StorageError):
            laptop.kb.purge(text=secret)
    preferences.write(laptop.path, prefix.settings)
    laptop.sync()
    move_home("desktop's home")
    settle(desktop, laptop)
    doors = "Doors: front (purged), back (purged), side (purged), roof c3333"
    assert desktop.texts() == ["Ann was told (purged) on Monday", doors]
    assert search(desktop.path, PIN) == [] and PIN.encode() not in prefix.unpacked()


def test_a_machine_purges_what_it_sent_before_the_purging_one_had_seen_it(machine, move_home):
    laptop, desktop = machine("laptop"), machine("desktop")
    desktop.kb.remember(f"Ann was told {PIN} on Monday")
    desktop.sync()
    laptop.kb.purge(text=PIN)
    move_home("desktop's home")
    desktop.sync()
    assert desktop.texts() == laptop.texts() == ["Ann was told (purged) on Monday"]


def test_a_notice_of_the_first_release_is_still_followed(machine):
    laptop, desktop = machine("laptop"), machine("desktop")
    desktop.kb.remember(f"The code is {PIN}")
    told = {"rows": [], "placeholders": [], "made": {}, "fingerprints": [list(Fingerprint.of(PIN))]}
    laptop.workspace.store.rewrite(lambda *entry: entry, [bookkeeping.blank(ids.fresh("entity"), {"purge": told})])
    settle(laptop, desktop)
    assert desktop.texts() == ["The code is (purged)"]


def test_a_file_that_cannot_be_removed_fails_the_purge_until_it_can(kb, store, monkeypatch):
    kb.remember(f"The pin is {SECRET}")
    picture, unlink = kb.visualize().path, os.unlink

    def refuse(path, **options):
        if os.fspath(path) == picture:  # permissions would not stop root
            raise PermissionError(13, "Permission denied", picture)
        unlink(path, **options)

    with monkeypatch.context() as patch, pytest.raises(graphkb.StorageError, match="not complete") as caught:
        patch.setattr(os, "unlink", refuse)
        kb.purge(text=SECRET)
    assert picture in str(caught.value) and search(store) == [picture]
    kb.purge(text=SECRET)
    assert search(store) == []


def test_a_journal_that_restore_kept_aside_fails_the_purge_if_it_holds_the_text(store, tmp_path):
    run("remember", f"The pin is {SECRET}")
    run("backup", str(tmp_path / "old.zip"))
    run("restore", str(tmp_path / "old.zip"), "--force")
    (aside,) = store.glob("replaced-*")
    with graphkb.open(store) as kb:
        assert str(aside) in " ".join(kb.purge(text="some other text").unreached)
        with pytest.raises(graphkb.StorageError, match=f"{aside.name}.* Delete it"):
            kb.purge(text=SECRET)
        shutil.rmtree(aside)
        kb.purge(text=SECRET)
    assert search(store) == []


def test_a_purge_fails_while_sync_is_off_and_the_bucket_holds_the_text(machine, prefix):
    laptop = machine("laptop")
    laptop.kb.remember(f"The pin is {SECRET}")
    laptop.sync()
    preferences.write(laptop.path, {"sync_enabled": False})
    with pytest.raises(graphkb.StorageError, match="sync is off"):
        laptop.kb.purge(text=SECRET)
    assert search(laptop.path) == []
    preferences.write(laptop.path, {"sync_enabled": True})
    assert laptop.kb.purge(text=SECRET).bucket.startswith("purged")
    assert SECRET.encode() not in prefix.unpacked()


@pytest.mark.parametrize("more", ["", f"Use {Keys().github()}\n"], ids=["plain", "masked"])
def test_a_page_that_was_purged_by_its_id_stays_out_of_other_projects_and_paths(kb, store, docs, move_home, more):
    kb.ingest(root := docs({"safe.md": PAGE + more}))
    kb.purge([kb.recall("loft").hits[0].id])
    again = kb.in_project("other").ingest(docs({"moved.md": PAGE + more, "new.md": "Rye is late.\n"}))
    assert (again.added, again.skipped) == (1, {"purged": 2})
    (root / "moved.md").unlink()
    move_home("teammate")
    assert kb.in_project("third").ingest(docs({"safe.md": PAGE + "More.\n"})).skipped == {"purged": 1}
    assert search(store, PIN) == []


@pytest.mark.parametrize("gap", ["\n", "\r\n    ", "\t", "  ", "\u00a0"])
def test_a_text_is_purged_and_kept_out_however_it_is_wrapped(kb, store, docs, gap):
    wrapped = f"correct horse{gap}battery staple"
    kb.ingest(docs({"a.md": f"Say {wrapped} twice\n"}))
    kb.remember("The phrase is Correct Horse Battery Staple")
    assert kb.purge(text="correct\nhorse battery staple").rows == 2
    kb.ingest(docs({"b.md": f"Or correct{gap}horse battery{gap}staple once\n"}))
    assert contents(kb) == {"a.md": "Say (purged) twice\n", "b.md": "Or (purged) once\n"}
    assert search(store, "battery") == []


def test_another_machine_purges_its_copy_that_is_wrapped_otherwise(machine, move_home):
    laptop, desktop = machine("laptop"), machine("desktop")
    laptop.kb.remember("Say correct horse\n  battery staple twice")
    settle(laptop, desktop)
    desktop.kb.remember("Ann heard correct\nhorse battery staple", force=True)
    laptop.kb.purge(text="correct horse battery staple")
    move_home("desktop's home")
    settle(desktop, laptop)
    assert desktop.texts() == laptop.texts() == ["Ann heard (purged)", "Say (purged) twice"]


def test_a_wrapped_copy_in_a_journal_that_was_kept_aside_fails_the_purge(store, tmp_path):
    with graphkb.open(store) as kb:
        (store / "replaced-1").mkdir()
        (store / "replaced-1" / "journal").write_text(json.dumps("Say correct horse\n  battery staple"))
        with pytest.raises(graphkb.StorageError, match="replaced-1"):
            kb.purge(text="correct horse battery staple")


@pytest.mark.parametrize("how", ["text", "id"])
def test_an_export_of_the_first_release_loses_what_was_purged_unless_it_is_edited(kb, tmp_path, how):
    shutil.unpack_archive(Path(__file__).parents[1] / "old_exports" / "exports.zip", old := tmp_path / "old")
    kb.import_store(old / "whole")
    note = next(shutil.copytree(old / "vault", tmp_path / "edited").glob("Entities/Acme*"))
    note.write_text(edited := note.read_text("utf-8").replace("7731", "7731 or 7732"), "utf-8")
    kb.purge(**{"text": "code is 7731"} if how == "text" else {"ids": [kb.recall("door code").hits[0].id]})
    assert kb.export_obsidian(old / "vault", "all").notes == kb.export(old / "wiki").notes == []
    assert search(old / "vault", "is 7731") == search(old / "wiki", "is 7731") == []
    assert kb.export_obsidian(tmp_path / "edited", "all").notes and note.read_text("utf-8") == edited
