"""A store whose disk is full or whose folder is read-only can be read, refuses writes clearly, and heals."""

import os
import random
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress

import pytest
from faults_support import ALL_TEXTS, SEEDS, Model, User, as_arguments, some_entities
from support import COMMAND, RawServer, ToolError

import graphkb
from graphkb.store import mirror
from graphkb.transfer import backup
from graphkb.upkeep import maintenance

# Root may write anywhere, until it gives up that capability (1, CAP_DAC_OVERRIDE) for the programs that it starts.
AS_A_USER = "import ctypes, os, sys; ctypes.CDLL(None).prctl(24, 1, 0, 0, 0); os.execv(sys.argv[1], sys.argv[1:])"


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


class Disk:
    def __init__(self, path):
        self.path, self.store = path, path / "store"

    def fill(self, leaving=0):
        with (self.path / "filler").open("ab", buffering=0) as file:
            with suppress(OSError):
                while True:
                    file.write(bytes(1 << 20))
            file.truncate(max(file.tell() - leaving, 0))

    def free(self):
        (self.path / "filler").unlink()


@pytest.fixture
def disk(tmp_path):
    (path := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=96m", "tmpfs", path]
    if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a small disk cannot be mounted here")
    yield Disk(path)
    subprocess.run(["umount", "--lazy", path], check=True)


def write_until_refused(user, model, chance):
    for _ in range(200):
        made = some_entities(chance, 2)
        try:
            user.official("create_entities", entities=as_arguments(made))
        except ToolError as error:
            assert "disk space" in str(error) and "unexpectedly" not in str(error)
            model.entities |= made if "The write is saved" in str(error) else {}
            return
        model.entities |= made
    pytest.fail("no write was refused")


@pytest.mark.slow
@pytest.mark.compat
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("when", ["in use", "before its first read", "before it is opened"])
def test_a_full_disk_refuses_writes_serves_reads_and_heals(disk, temporary, seed, when):
    model, chance = Model(), random.Random(f"{seed} {when}")
    with ExitStack() as stack:
        user = stack.enter_context(User(disk.store))
        user.add(model, chance)
        if when == "in use":
            user.check(model)
        else:
            user.kb.reindex()
            stack.close()
        if when == "before its first read":
            user = stack.enter_context(User(disk.store))
        disk.fill(0 if when == "before it is opened" else chance.randrange(400_000))
        if when == "before it is opened":
            user = stack.enter_context(User(disk.store))
        for _ in range(2):
            write_until_refused(user, model, chance)
            user.check(model)
        user.check(model, cypher=when == "in use")
        disk.free()
        user.add(model, chance)
        user.check(model)
    with User(disk.store) as user:
        user.check(model)
    assert list(temporary.glob("*/*/")) == []


@pytest.mark.compat
def test_a_graph_that_meets_a_full_disk_does_not_end_its_process(disk):
    made = some_entities(random.Random(0), 20)
    with RawServer("--store", disk.store) as server:
        server.call("overview")
        with User(disk.store) as other:
            other.official("create_entities", entities=as_arguments(made))
        disk.fill()
        assert server.call("overview")["counts"]["entities"] == len(made)
        disk.free()
        server.call("remember", text="There is room again", about=["Disk"])
    assert server.process.returncode == 0


def test_a_purge_reaches_the_mirror(disk, temporary):
    with graphkb.open(disk.store) as kb:
        kb.remember("The code is quince")
    disk.fill()
    with graphkb.open(disk.store) as kb:
        assert [hit.text for hit in kb.recall("code").hits] == ["The code is quince"]
        disk.free()
        kb.purge(text="quince")
        assert not any(b"quince" in data for data in contents(temporary).values() if data)


@pytest.mark.slow
@pytest.mark.compat
def test_without_a_mirror_a_full_disk_cannot_be_read(disk, monkeypatch):
    def no_room(*_):
        raise OSError("no room there either")

    with User(disk.store) as user:
        user.add(Model(), random.Random(0))
    (disk.store / "journal.sqlite-shm").unlink()  # so that reading needs room
    disk.fill()
    assert [each.name for each in maintenance.doctor(disk.store).checks if not each.ok] == ["writing"]
    monkeypatch.setattr(mirror, "spare_folder", no_room)
    with pytest.raises(graphkb.StorageError, match="disk space"):
        graphkb.open(disk.store)


def set_writable(store, writable):
    for path in [store, *store.rglob("*")]:
        path.chmod((0o500 if path.is_dir() else 0o400) | 0o200 * writable)


def contents(store):
    return {path: path.is_file() and path.read_bytes() for path in store.rglob("*")}


@pytest.mark.slow
@pytest.mark.compat
@pytest.mark.skipif(os.name != "posix", reason="it sets POSIX permissions")
@pytest.mark.parametrize("left", ["closed", "-wal", "-wal and -shm"])
def test_a_read_only_store_is_read_exported_and_backed_up_but_not_written(store, tmp_path, temporary, left):
    command = [sys.executable, "-c", AS_A_USER, *COMMAND] if os.getuid() == 0 else COMMAND
    model, chance = Model(), random.Random(left)
    with User(first := tmp_path / "first") as user:
        user.add(model, chance)
        if left == "closed":
            user.service.close()
        subprocess.run(["cp", "-Rp", first, store], check=True)
    if left == "-wal":
        (store / "journal.sqlite-shm").unlink()
    set_writable(store, False)
    before = contents(store)

    if left == "-wal":
        for arguments in (["backup", tmp_path / "kb.zip"], ["export", tmp_path / "out", "--format", "jsonl"]):
            subprocess.run([*command, *arguments], check=True, capture_output=True)
        backup.restore(tmp_path / "restored", tmp_path / "kb.zip")
        with User(tmp_path / "restored") as restored, User(tmp_path / "imported") as imported:
            imported.kb.import_store(tmp_path / "out")
            restored.check(model)
            imported.check(model)

    with RawServer(program=[*command, "serve", "--profile", "native,official"]) as server:

        def check():
            found = server.call("open_nodes", names=list(model.entities))["entities"]
            assert {each["name"]: each["observations"] for each in found} == model.entities
            assert server.call("overview")["counts"]["memories"] == len(model.texts)
            for text in model.texts:
                assert [hit["text"] for hit in server.call("recall", query=text)["hits"]] == [text]
                assert len(server.call("search_nodes", query=text[1:])["entities"]) == 1

        check()
        with pytest.raises(AssertionError, match="is read-only, so nothing can be written"):
            server.call("remember", text="The van is due on Monday")
        assert contents(store) == before
        if left == "closed":
            assert sorted(text for (text,) in server.call("cypher", query=ALL_TEXTS)["rows"]) == model.texts
        set_writable(store, True)
        with User(store) as owner:
            owner.add(model, chance)
            check()
        made = some_entities(chance, 1)
        server.call("create_entities", entities=as_arguments(made))
        model.entities |= made
        check()
    with User(store) as user:
        user.check(model)
    assert list(temporary.glob("*/*/")) == []
