"""The graph as one process sees it: keeps a working copy current, and replaces it when it is full or in doubt."""

import logging
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from graphkb.errors import StorageError
from graphkb.store.cache import Cache
from graphkb.store.engine import EngineError, Record
from graphkb.store.journal import Journal
from graphkb.store.queries import Query
from graphkb.store.snapshots import Snapshots
from graphkb.store.working_copy import MEMORY_BUDGET, WorkingCopy

TAIL_CHANGES = 300  # past this, a new snapshot is built in the background, so that new processes start quickly
# A writer applies its changes once a few have gathered, as they share their cost. Very many wait for the next read.
FOLLOW_CHANGES = range(6, 100)
CLOSE_SECONDS = 3  # how long closing waits for a build before leaving it to finish alone

log = logging.getLogger("graphkb")


class _Copy(WorkingCopy):
    def __init__(self, cache: Cache, snapshots: Snapshots, source: tuple[Path, int]) -> None:
        self.source = source
        super().__init__(cache, snapshots)


class Graph:
    """The copy is opened on the first query, so a process that only writes and searches never loads the engine."""

    def __init__(self, cache: Cache, journal: Journal) -> None:
        self.snapshots = Snapshots(cache, journal)
        self._cache = cache
        self._journal = journal
        self._lock = threading.RLock()  # guards the copy
        self._copy: _Copy | None = None
        self._renewing = threading.Lock()  # held while the background thread has an engine open
        self._starting = threading.Lock()
        self._threads: dict[str, threading.Thread] = {}
        self._renew_at = self.snapshots.position() + TAIL_CHANGES
        self._closed = False
        self._drops = 0

    def ask(self, query: Query, parameters: Mapping[str, Any], position: int) -> list[Record]:
        """Answers from a graph that holds the journal at least up to `position`."""
        with self._lock:
            try:
                return self._ask(query, parameters, position)
            except EngineError as error:
                log.warning("The graph engine failed (%s); taking a new copy", error)
            try:
                return self._ask(query, parameters, position)
            except EngineError as error:
                raise StorageError(
                    f"The graph failed twice ({error}). No write is lost. Run: graphkb reindex"
                ) from error

    def follow(self, position: int) -> None:
        """After a write: gets the copy ready for the next read, without making the writer wait for it."""
        if (copy := self._copy) and position - copy.position in FOLLOW_CHANGES:
            self._in_background(self._follow, position)
        self._renew_if_due(position)

    def drop(self) -> None:
        """After the journal's past has changed. A copy that is being made in the background will not be used."""
        with self._lock:
            self._drops += 1
            self._replace(None)

    def rebuild(self) -> None:
        with self._lock:
            self._replace(None)
            self.snapshots.discard_all()
            self.snapshots.ensure(self._journal.head().position)

    def close(self) -> None:
        self._closed = True
        for thread in list(self._threads.values()):
            if thread is not threading.current_thread():
                thread.join(CLOSE_SECONDS)
        with self._renewing, self._lock:
            self._replace(None)

    def _source(self) -> tuple[Path, int]:
        """When a team's journal is restored, its path changes and positions mean something else."""
        return self._journal.path, self._drops

    def _ask(self, query: Query, parameters: Mapping[str, Any], position: int) -> list[Record]:
        try:
            copy = self._copy if self._copy and self._copy.source == self._source() else None
            if not (copy and copy.advance(self._journal, position, _most_changes(copy))):
                self._replace(None)
                while not (copy := self._fresh_copy(position)):
                    self.snapshots.ensure(position)
                self._replace(copy)
            found = copy.engine.run(query, parameters)
        except BaseException:  # an interrupt too may have cut a transaction short
            self._replace(None)
            raise
        self._renew_if_due(position)
        return found

    def _fresh_copy(self, position: int) -> _Copy | None:
        """None if the newest snapshot is too far behind."""
        if self._closed:
            raise StorageError("The store was closed. Open it again with graphkb.open().")
        copy, ready = _Copy(self._cache, self.snapshots, self._source()), False
        try:
            ready = copy.advance(self._journal, position, _most_changes(copy))
        finally:
            if not ready:
                copy.discard()
        return copy if ready else None

    def _replace(self, copy: _Copy | None) -> None:
        old, self._copy = self._copy, copy
        if copy:
            self._renew_at = copy.base + TAIL_CHANGES
        if old:
            old.discard()

    def _in_background(self, work: Callable[[int], None], position: int) -> None:
        """Unless the same work is already under way."""
        with self._starting:
            running = self._threads.get(work.__name__)
            if not self._closed and not (running and running.is_alive()):
                thread = threading.Thread(target=work, args=(position,), name=f"graphkb{work.__name__}", daemon=True)
                thread.start()
                self._threads[work.__name__] = thread

    def _follow(self, position: int) -> None:
        with self._lock:
            try:
                if self._copy:
                    self._copy.advance(self._journal, position, FOLLOW_CHANGES.stop)
            except Exception as error:  # the write is safe in the journal, whatever went wrong here
                self._replace(None)
                log.warning("The graph could not follow a write (%s); the next read takes a new copy", error)

    def _renew_if_due(self, position: int) -> None:
        copy = self._copy
        if position >= self._renew_at or (copy and copy.used > MEMORY_BUDGET * 2 // 3):
            self._in_background(self._renew, position)

    def _renew(self, position: int) -> None:
        try:
            # Another process's snapshot will do, if it is recent and newer than this copy's.
            base = copy.base if (copy := self._copy) else 0
            self.snapshots.ensure(
                min(position, max(position - TAIL_CHANGES // 2, base + 1)), give_up=lambda: self._closed
            )
            self._renew_at = self.snapshots.position() + TAIL_CHANGES
            with self._renewing:
                if self._copy and not self._closed and (fresh := self._fresh_copy(self._journal.head().position)):
                    with self._lock:
                        self._replace(fresh)
        except (StorageError, OSError) as error:
            self._renew_at = position + TAIL_CHANGES
            if not self._closed:
                log.warning("No new snapshot could be made: %s", error)


def _most_changes(copy: WorkingCopy) -> int:
    """Applying a change takes some twenty times as long as bulk-loading one, so beyond this a snapshot is quicker."""
    return max(6 * TAIL_CHANGES, copy.base // 20)
