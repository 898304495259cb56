"""Ordinary accidents lose no acknowledged write: a store that is copied or replaced while in use, and forks."""

import multiprocessing
import os
import shutil
import sqlite3
import subprocess
import threading
from contextlib import closing

import pytest
from support import RawServer, command, memory_texts, texts

import graphkb
from graphkb.store.disk import forks, locks, sqlite
from graphkb.upkeep import maintenance

pytestmark = [
    pytest.mark.skipif(os.name != "posix", reason="it forks, and replaces open files"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]


def held(store):
    """What a new process finds, after the doctor has passed it."""
    assert maintenance.doctor(store).ok
    return sorted(text for (text,) in command("cypher", "MATCH (m:Memory) RETURN m.text", "--store", store)["rows"])


def copy_tree(store, target):
    shutil.copytree(store, target, ignore=shutil.ignore_patterns("scratch"))


def read_files(store, _):
    for file in store.glob("journal*"):
        file.read_bytes()


def make_archive(store, target):
    shutil.make_archive(target, "tar", store)


@pytest.mark.slow
@pytest.mark.parametrize("accident", [copy_tree, read_files, make_archive])
def test_a_process_that_copies_its_own_store_loses_no_write(store, tmp_path, accident):
    written = ["Own zero"]
    with graphkb.open(store) as kb:
        kb.remember(written[0])
        accident(store, tmp_path / "copy")
        for round_ in ("one", "two", "three"):
            with RawServer() as server:  # the last to close would delete the log, and the first to open reset it
                server.call("remember", text=f"Served {round_}", force=True)
                kb.remember(f"Own {round_}", force=True)
            kb.remember(f"Afterwards {round_}", force=True)
            written += [f"Served {round_}", f"Own {round_}", f"Afterwards {round_}"]
        assert held(store) == memory_texts(kb) == sorted(written)
    assert held(store) == sorted(written)


@pytest.mark.slow
def test_a_copy_made_during_a_write_lets_no_second_writer_in(store, tmp_path):
    with graphkb.open(store) as kb, RawServer() as server:
        server.call("remember", text="First")
        with kb._workspace.store.journal.writing():
            read_files(store, None)
            server.send("tools/call", {"name": "remember", "arguments": {"text": "Second"}})
            answer = threading.Thread(target=server.receive)
            answer.start()
            answer.join(0.5)
            assert answer.is_alive()
        answer.join()
        assert memory_texts(kb) == ["First", "Second"]


def test_the_log_is_not_moved_under_a_reader_whose_locks_were_dropped(store):
    with graphkb.open(store) as kb:
        kb.remember("First")
        with kb._workspace.store.journal._database.read() as connection:
            connection.executescript("BEGIN; SELECT * FROM commits")
            read_files(store, None)
            before = (store / "journal.sqlite").stat().st_mtime_ns
            command("remember", "Second")  # which empties the log as it closes, if it may
            assert (store / "journal.sqlite").stat().st_mtime_ns == before
            assert connection.execute("SELECT count(*) FROM commits").fetchone() == (1,)


def test_the_journal_is_checkpointed_only_with_writers_locked_out(store, monkeypatch):
    seen, connect = [], sqlite3.connect

    def note(statement):
        if "wal_checkpoint" in statement:
            seen.append(database._write_lock().take())

    def traced(target, *arguments, **options):
        connection = connect(target, *arguments, **options)
        connection.set_trace_callback(note if "journal.sqlite" in str(target) else None)
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    with graphkb.open(store) as kb:
        database = kb._workspace.store.journal._database
        with database.read() as connection:
            assert connection.execute("PRAGMA wal_autocheckpoint").fetchone() == (0,)
        monkeypatch.setattr(sqlite, "LOG_BYTES", 0)
        kb.remember("First")
    assert seen and not any(seen)


def in_forks(*works):
    """Runs each function in a forked process, and returns what they return or raise."""
    context = multiprocessing.get_context("fork")

    def run(work, answer):
        try:
            answer.send(work())
        except graphkb.Error as error:
            answer.send(error)

    pipes = [context.Pipe() for _ in works]
    children = [context.Process(target=run, args=(work, pipe[1])) for work, pipe in zip(works, pipes, strict=True)]
    for child in children:
        child.start()
    try:
        assert all(pipe[0].poll(60) for pipe in pipes), "a forked process hangs"
        return [pipe[0].recv() for pipe in pipes]
    finally:
        for child in children:
            child.kill()
            child.join()


@pytest.mark.slow
def test_a_forked_worker_keeps_its_writes_when_its_parent_closes_the_store(backend, store):
    context = multiprocessing.get_context("fork")
    opened, closed = context.Event(), context.Event()

    def work():
        with graphkb.open(store) as own:
            own.remember("Alpha")
            opened.set()
            closed.wait(60)
            for text in ("Bravo", "Charlie", "Delta"):
                own.remember(text)

    kb = graphkb.open(store)
    kb.remember("Parent")
    worker = context.Process(target=work, daemon=True)
    worker.start()
    assert opened.wait(60)
    kb.close()
    command("remember", "Visitor")
    closed.set()
    worker.join(60)
    assert (worker.exitcode, held(store)) == (0, ["Alpha", "Bravo", "Charlie", "Delta", "Parent", "Visitor"])


@pytest.mark.slow
def test_forks_read_and_write_through_their_parents_handle(backend, kb):
    kb.remember("Parent", about="Hub")
    assert kb.overview().counts["memories"] == len(kb.cypher("MATCH (m:Memory) RETURN m.id").rows) == 1

    def work(text):
        kb.remember(text, about="Hub")
        seen = {each.text for each in kb.open_nodes(["Hub"]).nodes[0].memories}
        is_listed = [text] in kb.cypher("MATCH (m:Memory) RETURN m.text").rows
        kb.close()
        return {"Parent", text} <= seen and is_listed

    assert in_forks(lambda: work("Alpha"), lambda: work("Bravo")) == [True, True]
    assert memory_texts(kb) == ["Alpha", "Bravo", "Parent"]
    assert len(kb.cypher("MATCH (m:Memory) RETURN m.id").rows) == 3


def test_a_fork_waits_for_another_threads_write(kb):
    stop = threading.Event()

    def write():
        number = 0
        while not stop.wait(0.002):
            kb.update(counter.id, f"Count {(number := number + 1)}")
            kb.open_nodes([counter.id])

    counter, writer = kb.remember("Count 0"), threading.Thread(target=write)
    writer.start()
    try:
        stored = [in_forks(lambda text=text: kb.remember(text).status)[0] for text in ("Alpha", "Bravo", "Charlie")]
    finally:
        stop.set()
        writer.join()
    assert (stored, memory_texts(kb)[:3]) == (["stored"] * 3, ["Alpha", "Bravo", "Charlie"])


def test_a_fork_in_the_middle_of_a_write_is_refused(kb, store, monkeypatch):
    monkeypatch.setattr(forks, "WAIT_SECONDS", 0.1)
    with kb._workspace.write("test"):
        refusals = in_forks(lambda: kb.remember("Note"), lambda: graphkb.open(store).recall("note"))
    assert all("forked in the middle of a call" in str(each) for each in refusals)
    assert kb.remember("Parent").status == "stored"


def test_a_fork_searches_by_meaning_whenever_it_is_made(model, kb):
    kb.remember("The car needs new tyres")
    assert texts(kb, "vehicle") == in_forks(lambda: texts(kb, "vehicle"))[0] == ["The car needs new tyres"]


REPLACEMENTS = {
    "over it": "cp -r copy/. store/",
    "over it with its times": "cp -a copy/. store/",
    "after a move": "mv store old && cp -r copy store",
    "after a removal": "rm -r store && cp -r copy store",
}


@pytest.mark.parametrize("how", REPLACEMENTS)
@pytest.mark.parametrize("copy", ["of it, closed", "of it, open", "of another"])
def test_a_store_that_is_replaced_under_a_process_is_refused_and_left_whole(store, tmp_path, how, copy):
    with graphkb.open(tmp_path / "copy" if copy == "of another" else store) as kb:
        kb.remember("In the copy")
    if copy == "of it, closed":
        copy_tree(store, tmp_path / "copy")
    with graphkb.open(store) as kb:
        kb.recall("copy")
        if copy == "of it, open":
            copy_tree(store, tmp_path / "copy")
        kb.remember("Overwritten")
        subprocess.run(REPLACEMENTS[how], shell=True, check=True)
        for call in (kb.recall, kb.remember):
            with pytest.raises(graphkb.StorageError, match=r"replaced while in use.*Restart"):
                call("Overwritten too")
        command("remember", "Written anew")
    with graphkb.open(store) as kb:
        assert memory_texts(kb) == ["In the copy", "Written anew"]
        kb._workspace.store.journal.verify()


def test_a_journal_file_that_is_copied_over_an_open_one_is_not_written_to(store, tmp_path):
    with graphkb.open(tmp_path / "other") as other:
        other.remember("In the copy")
    with graphkb.open(store) as kb:
        kb.remember("Overwritten")
        shutil.copyfile(tmp_path / "other" / "journal.sqlite", store / "journal.sqlite")
        with pytest.raises(graphkb.StorageError, match="replaced while in use"):
            kb.remember("Lost")
    assert (store / "journal.sqlite").read_bytes() == (tmp_path / "other" / "journal.sqlite").read_bytes()


@pytest.mark.parametrize("name", ["journal.sqlite-wal", "journal.sqlite-shm"])
def test_no_write_goes_to_a_log_that_was_replaced_as_rsync_does(kb, store, tmp_path, name):
    kb.remember("Before")
    shutil.copy(store / name, tmp_path / name).replace(store / name)
    with pytest.raises(graphkb.StorageError, match="replaced while in use"):
        kb.remember("Lost")


@pytest.mark.slow
def test_a_journal_is_not_mixed_with_the_log_of_the_one_that_it_was_copied_over(store, tmp_path):
    with graphkb.open(tmp_path / "other") as other:
        other.remember("In the copy")
    with graphkb.open(tmp_path / "running") as kb:
        kb.remember("Overwritten")
        copy_tree(tmp_path / "running", store)  # as a kill leaves it
    copy_tree(store, tmp_path / "untouched")
    shutil.copyfile(tmp_path / "other" / "journal.sqlite", store / "journal.sqlite")
    with pytest.raises(graphkb.StorageError, match=r"move that file and .*cache away"):
        graphkb.open(store)
    (store / "journal.sqlite-wal").unlink()
    shutil.rmtree(store / "cache")
    with graphkb.open(store) as kb, graphkb.open(tmp_path / "untouched") as untouched:
        kb.remember("Written anew")
        assert (held(store), memory_texts(untouched)) == (["In the copy", "Written anew"], ["Overwritten"])


def test_an_interrupt_while_a_lock_is_taken_leaves_it_free(kb, store, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    kb.remember("Before")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt) as kept:  # as a notebook keeps it
        patch.setattr(locks, "_touch", interrupt)
        kb.remember("Interrupted")
    assert kept.traceback and locks.Lock(store / "journal.sqlite-lock").take()
    assert in_forks(lambda: kb.remember("Forked").status) == ["stored"]


def test_a_changed_author_of_a_commit_is_damage(store):
    with graphkb.open(store) as kb:
        kb.remember("Note")
    with closing(sqlite3.connect(store / "journal.sqlite", isolation_level=None)) as connection:
        connection.execute("UPDATE commits SET author = 'somebody else'")
    with pytest.raises(graphkb.StorageError, match="commit 1 fails its checksum"), graphkb.open(store) as kb:
        kb.recall("note")


@pytest.mark.parametrize("folder", ["memory.graphkb", "."])
def test_git_ignores_a_store_and_nothing_else(tmp_path, folder):
    def git(*arguments):
        return subprocess.run(["git", *arguments], cwd=repository, check=True, capture_output=True, text=True).stdout

    (repository := tmp_path / "repository").mkdir()
    (repository / ".gitignore").write_text("memory.jsonl")
    for name in ("code.py", "memory.jsonl"):
        (repository / name).touch()
    git("init")
    command("config", "sync_secret_key", "not a real one", "--store", repository / folder)
    for text in ("Alpha", "Bravo"):
        command("remember", text, "--store", repository / folder)
    git("add", "-A")
    assert git("ls-files").split() == [".gitignore", "code.py"]


def test_a_sqlite_that_is_too_old_is_refused_before_the_store_is_touched(store, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(graphkb.StorageError, match=r"needs SQLite 3\.34 or later.*uv python install"):
        graphkb.open(store)
    assert not store.exists()
