"""A backup is whole or refused, and restoring one destroys nothing."""

import itertools
import stat
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import RawServer, command, found, memory_texts, run

import graphkb
from graphkb.store import replacing
from graphkb.transfer import backup_file
from graphkb.transfer.backup import restore


@pytest.fixture
def saved(tmp_path):
    """A backup of another store, with one note and settings."""
    with graphkb.open(tmp_path / "origin", "global") as kb:
        kb.remember("From the backup")
        (kb.path / "config.json").write_text('{"from": "backup"}')
        (kb.path / "secrets.json").write_text('{"key": "hush"}')
        kb.backup(tmp_path / "saved.zip")
    return tmp_path / "saved.zip"


def notes(store):
    with graphkb.open(store) as kb:
        return memory_texts(kb)


def test_a_backup_made_during_writes_holds_whole_calls_and_all_history(backend, kb, tmp_path, monkeypatch):
    edited = kb.remember("Opens at nine")
    kb.update(edited.id, "Opens at ten", reason="Winter hours")
    kb.in_project("other").remember("Elsewhere")
    acknowledged, begun, stop = [], threading.Event(), threading.Event()

    def write():
        for number in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            acknowledged.append(kb.remember(f"note{number}", about=f"Subject {number}", force=True).id)
            begun.set()

    with ThreadPoolExecutor() as pool:
        job = pool.submit(write)
        begun.wait(60)
        before = set(acknowledged)
        try:
            made = kb.backup(tmp_path / "new" / "kb.zip")
        finally:
            stop.set()
        job.result()
    monkeypatch.delenv("GRAPHKB_JOURNAL", raising=False)
    assert restore(tmp_path / "copy", made.path).changes == made.changes
    with graphkb.open(tmp_path / "copy", "shop") as copy:
        counts = copy.overview().counts
        assert before and before <= set(copy.to_networkx())
        assert counts["memories"] == counts["entities"] + 1
        assert copy.history(edited.id) == kb.history(edited.id)
        assert memory_texts(copy.in_project("other")) == ["Elsewhere"]
        assert copy.remember("Goes on").status == "stored"


def test_the_commands_back_up_and_restore(saved, store, tmp_path):
    assert b"now holds 1 change\n" in run("restore", saved).stdout
    assert command("backup", "second copy.zip")["changes"] == 1
    refused = run("restore", "second copy.zip")
    assert (refused.returncode, refused.stderr.count(b"\n"), b"--force" in refused.stderr) == (2, 1, True)
    assert notes(store) == ["From the backup"]


def test_a_backup_is_private_and_has_the_settings_but_no_secrets(saved, store):
    with zipfile.ZipFile(saved) as archive:
        assert archive.namelist() == ["journal.sqlite", "config.json"]
    restore(store, saved)
    assert (store / "config.json").read_text() == '{"from": "backup"}'
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (saved, store / "journal.sqlite", store)]
    assert modes == [0o600, 0o600, 0o700]


@pytest.mark.slow
def test_any_flipped_bit_or_cut_is_refused_before_anything_is_touched(saved, store, tmp_path):
    whole, bad = saved.read_bytes(), tmp_path / "bad.zip"
    flipped = (whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :] for at in range(len(whole)))
    for content in (*flipped, *(whole[:size] for size in range(0, len(whole), 7)), whole + b"\n", b"some text"):
        bad.write_bytes(content)
        with pytest.raises(graphkb.InvalidArgument, match="cannot be restored"):
            restore(store, bad, force=True)
    with pytest.raises(graphkb.NotFound):
        restore(store, tmp_path / "absent.zip")
    assert not store.exists()


def test_a_damaged_journal_is_neither_backed_up_nor_restored(saved, store, tmp_path):
    file = tmp_path / "origin" / "journal.sqlite"
    file.write_bytes(file.read_bytes().replace(b"From the", b"From thy"))
    before = saved.read_bytes()
    with graphkb.open(file.parent) as kb, pytest.raises(graphkb.StorageError, match="checksum"):
        kb.backup(saved, force=True)
    assert saved.read_bytes() == before
    backup_file.write(saved, {file.name: file})
    with pytest.raises(graphkb.StorageError, match="checksum"):
        restore(store, saved)
    assert not (store / "journal.sqlite").exists()


@pytest.mark.slow
def test_force_keeps_what_it_replaces_as_a_store(saved, backend, store, monkeypatch, caplog):
    with graphkb.open(store) as kb:
        kb.remember("The old note")
        kb.reindex()
    (store / "config.json").write_text("{}")
    with pytest.raises(graphkb.InvalidArgument, match="not empty"):
        restore(store, saved)
    assert notes(store) == ["The old note"]
    kept = store / restore(store, saved, force=True).kept
    with graphkb.open(store) as kb:
        assert (memory_texts(kb), found(kb, "old note")) == (["From the backup"], [])
    monkeypatch.delenv("GRAPHKB_JOURNAL", raising=False)
    assert (notes(kept), (kept / "config.json").read_text()) == (["The old note"], "{}")


def test_what_a_killed_server_left_in_the_log_is_kept_aside_too(saved, store):
    with RawServer() as server:
        server.call("remember", text="Only in the log")
        server.process.kill()
    assert (store / "journal.sqlite-wal").stat().st_size
    kept = restore(store, saved, force=True).kept
    assert (notes(store), notes(kept)) == (["From the backup"], ["Only in the log"])


def test_an_empty_store_needs_no_force_and_keeps_its_own_settings(saved, store):
    assert notes(store) == []
    (store / "config.json").write_text("{}")
    restored = restore(store, saved)
    assert (restored.kept, "left as it is" in restored.note) == ("", True)
    assert (notes(store), (store / "config.json").read_text()) == (["From the backup"], "{}")


@pytest.mark.parametrize("content", [b"not a database" * 500, b"", None], ids=["garbage", "emptied", "deleted"])
def test_a_store_whose_journal_is_lost_can_be_restored(saved, store, content):
    assert notes(store) == []
    file = store / "journal.sqlite"
    file.unlink() if content is None else file.write_bytes(content)
    restore(store, saved, force=content is not None)
    assert notes(store) == ["From the backup"]
    assert [each.read_bytes() for each in store.glob("replaced-*/journal.sqlite")] == [content] * (content is not None)


def test_a_store_that_is_open_is_not_replaced(saved, store, monkeypatch):
    monkeypatch.setattr(replacing, "PATIENCE_SECONDS", 0.1)
    with RawServer() as server:
        server.call("remember", text="Before")
        with pytest.raises(graphkb.StorageError, match="open in another process"):
            restore(store, saved, force=True)
        server.call("remember", text="After")
    assert notes(store) == ["After", "Before"]


def test_a_backup_replaces_no_file_unasked_and_none_of_the_stores(saved, kb, store, tmp_path):
    with pytest.raises(graphkb.InvalidArgument, match="exists"):
        kb.backup(saved)
    for target in (store / "journal.sqlite", store / "secrets.json", store / "cache" / "kb.zip", tmp_path):
        with pytest.raises(graphkb.InvalidArgument):
            kb.backup(target, force=True)
    with pytest.raises(graphkb.StorageError, match="backup failed"):
        kb.backup(saved / "below.zip")
    assert kb.backup(saved, force=True).changes == 0
