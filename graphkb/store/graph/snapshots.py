"""Snapshots: the whole graph at one mark, as a compact file that is never changed once it is published."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from xxhash import xxh3_64

from graphkb.errors import StorageError
from graphkb.model.rows import Node
from graphkb.store.disk import children
from graphkb.store.disk.cache import Cache, Scratch
from graphkb.store.disk.locks import LONG_WAIT_SECONDS, Busy, Stuck
from graphkb.store.graph import engine, tables
from graphkb.store.graph.bulk import Load
from graphkb.store.graph.engine import Engine, EngineError
from graphkb.store.journal.journal import Journal
from graphkb.store.journal.records import Mark


class Snapshot(NamedTuple):
    mark: Mark
    checksum: int
    path: Path

    def copy_to(self, target: Path) -> bool:
        """False if the snapshot has gone or is damaged. The engine itself would serve a flipped bit as data."""
        try:
            with target.open("wb") as copy:
                if _checksum(self.path, copy) == self.checksum:
                    return True
            self.path.unlink()
        except FileNotFoundError:
            pass
        target.unlink(missing_ok=True)
        return False


class Snapshots:
    def __init__(self, cache: Cache, journal: Journal) -> None:
        self._cache = cache
        self._journal = journal

    def newest(self) -> Snapshot | None:
        return next((each for each in sorted(self._all(), reverse=True) if self._journal.has(each.mark)), None)

    def position(self) -> int:
        newest = self.newest()
        return newest.mark.position if newest else 0

    def ensure(self, position: int, *, give_up: Callable[[], bool] = lambda: False) -> None:
        """Returns once there is a snapshot at or after `position`, whichever process builds it."""
        if not self._await_other_builders(give_up):
            return
        for is_last_try in (False, True):
            if self.position() >= position:
                return
            child = children.start(__name__, self._journal.path, str(position))
            try:
                _, errors = child.communicate(timeout=LONG_WAIT_SECONDS)
            except subprocess.TimeoutExpired:
                child.kill()
                _, errors = child.communicate()
            if child.returncode > 0 or (child.returncode and is_last_try):  # one that a signal ended is tried again
                raise StorageError(
                    f"The graph could not be built ({children.last_words(child, errors)}). "
                    "No write is lost. Check free disk space, then run: graphkb doctor"
                )
            if not child.returncode or give_up():
                return

    def discard_all(self) -> None:
        with self._cache.lock("snapshot"):
            self._discard(self._all())

    def build(self, position: int) -> None:
        """The child's side of `ensure`. It holds the lock itself, because it may outlive the process that began it."""
        with ExitStack() as stack:
            with suppress(Stuck):  # the lock only saves building twice
                stack.enter_context(self._cache.lock("snapshot"))
            if self.position() >= position:
                return
            if (mark := self._journal.head()).position < position:
                raise StorageError("the journal was replaced meanwhile")
            scratch = Scratch(self._cache)
            try:
                file = _write_graph(self._journal, mark, scratch.path)
                name = f"{mark.position}-{mark.stamp}-{_checksum(file)}.{engine.name()}"
                file.replace(self._cache.folder("snapshots") / name)
                found, newest = self._all(), self.newest()  # this one may have been overtaken, or purged, meanwhile
                self._discard([each for each in found if each != newest])
            finally:
                scratch.discard()

    def _await_other_builders(self, give_up: Callable[[], bool]) -> bool:
        """Returns False if the caller gave up. A builder that is suspended is not waited for."""
        lock, deadline = self._cache.lock("snapshot"), time.monotonic() + LONG_WAIT_SECONDS
        with suppress(Stuck):
            while not lock.take(0.1):
                if give_up():
                    return False
                if time.monotonic() > deadline:
                    raise Busy(f"Another process has been building the graph for {LONG_WAIT_SECONDS} seconds. End it.")
            lock.release()
        return True

    def _all(self) -> list[Snapshot]:
        found = []
        for path in self._cache.folder("snapshots").glob(f"*.{engine.name()}"):
            with suppress(ValueError):  # a file that someone else put here
                position, stamp, checksum = path.stem.split("-")
                found.append(Snapshot(Mark(int(position), stamp), int(checksum), path))
        return found

    def _discard(self, snapshots: list[Snapshot]) -> None:
        for each in snapshots:
            with suppress(OSError):  # on Windows, while another process copies it; the next build tries again
                each.path.unlink()


def _write_files(journal: Journal, mark: Mark, folder: Path) -> Load:
    load, plain = Load(folder), {}
    for _, row in journal.changes(0, mark.position):
        if isinstance(row, Node):
            load.add_node(tables.node_record(row))
            for entity_id in row.about:
                load.add_edge("ABOUT", tables.about_record(row, entity_id) | {"live": True})
            if found := tables.Plain.of(row):
                plain[row.id] = found
        else:
            load.add_edge("LINK", tables.link_record(row, plain.get(row.source), plain.get(row.target)))
    return load


def _write_graph(journal: Journal, mark: Mark, folder: Path) -> Path:
    load = _write_files(journal, mark, folder)
    size = load.finish_files()
    try:
        return _load(load, folder / "lean", size, max(engine.POOL_BYTES, size * 3 // 4))
    except EngineError as error:
        if "memory" not in str(error):
            raise
    # The engine takes all of its pool if it may, and how much it needs depends on the rows.
    return _load(load, folder / "graph", size, 2 * engine.POOL_BYTES + 3 * size)


def _load(load: Load, file: Path, size: int, pool_bytes: int) -> Path:
    # Each bulk load uses up some of the engine's address space, so this leaves far more than the file needs.
    graph = Engine(file, data_bytes=size + (1 << 28), pool_bytes=pool_bytes)
    tables.create(graph)
    load.into(graph, "load_nodes")
    graph.do("checkpoint")
    graph.close()
    graph = Engine(file, data_bytes=size)
    load.check(graph)
    graph.close()
    return file


def _checksum(path: Path, copy: BinaryIO | None = None) -> int:
    digest = xxh3_64()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
            if copy:
                copy.write(block)
    return digest.intdigest()


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(5)
    journal_path = Path(sys.argv[1])
    try:
        with closing(Journal(journal_path)) as journal:
            Snapshots(Cache(journal_path.parent), journal).build(int(sys.argv[2]))
    except (StorageError, OSError) as error:
        print(" ".join(str(error).split()), file=sys.stderr, flush=True)
        os._exit(1)  # after an I/O error, closing the engine can abort or hang
