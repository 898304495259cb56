"""Syncing in the background. Every server has a worker, and the one that holds a lock does the transfers."""

import logging
import threading
import time
from weakref import WeakKeyDictionary

from graphkb.errors import Error
from graphkb.operations.workspace import Workspace
from graphkb.store import preferences
from graphkb.store.journal.records import Mark
from graphkb.store.preferences import Preferences
from graphkb.store.store import Store

TICK_SECONDS = 0.5
SETTLE_SECONDS = 4.5  # from a change to its push, so that a burst goes as one segment
CHECK_SECONDS = 5.0  # while calls come, the protocol is checked this often
PARTING_SECONDS = 2.0  # for sending the last changes

log = logging.getLogger("graphkb")

_workers: WeakKeyDictionary[Store, "Worker"] = WeakKeyDictionary()


def of(store: Store) -> "Worker | None":
    return _workers.get(store)


class Worker:
    """One server's syncing thread. It follows the settings, so syncing begins and ends without a restart."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._store = workspace, workspace.store
        self._lead = self._store.cache.lock("syncing")
        self._closed = threading.Event()
        self._was_called = self._is_failing = False
        self._chosen: Preferences | None = None  # with which the last transfer was tried
        self._seen = Mark()
        self._due = self._checked_at = 0.0
        self._problem = ""
        self._thread = threading.Thread(target=self._run, name="graphkb_sync", daemon=True)
        _workers[self._store] = self
        self._thread.start()

    @property
    def is_leader(self) -> bool:
        return self._lead.is_locked

    def called(self) -> None:
        self._was_called = True

    def close(self) -> None:
        """Stop the thread. A transfer that is cut off does no harm, so this does not wait long for one."""
        self._closed.set()
        self._thread.join(0.1 if self._is_failing else PARTING_SECONDS)
        self._lead.release()
        _workers.pop(self._store, None)

    def _run(self) -> None:
        while not self._closed.is_set():
            self._attempt()
            self._closed.wait(TICK_SECONDS)
        if not self._is_failing:
            self._attempt(parting=True)
        self._lead.release()

    def _attempt(self, *, parting: bool = False) -> None:
        try:
            self._step(parting)
        except Exception as error:  # the next round may fare better, and nothing local depends on this one
            self._is_failing = True
            problem = str(error) if isinstance(error, Error | OSError) else f"{type(error).__name__}. Run: graphkb sync"
            if problem != self._problem and not self._closed.is_set():
                log.warning("Sync failed: %s", problem)
            self._problem = problem

    def _step(self, parting: bool) -> None:
        chosen, now = preferences.read(self._store.path), time.monotonic()
        if not chosen.sync_enabled:
            self._chosen = None
            self._lead.release()
            return
        from graphkb.sync import exchange, run, status

        if not self.is_leader:
            self._lead.take()
        is_new = chosen != self._chosen
        if self.is_leader and (head := self._store.journal.head()) != self._seen:
            self._seen = head
            if run.has_unsent(self._workspace):
                self._due = min(self._due, now + SETTLE_SECONDS)
        if parting:
            if self.is_leader and run.has_unsent(self._workspace):
                exchange.sync(self._workspace)
            return
        if (is_new and self.is_leader) or (self._was_called and now - self._checked_at > CHECK_SECONDS):
            self._was_called, self._checked_at = False, now
            was_failing, self._is_failing = self._is_failing, status.check(self._store.cache, chosen).is_blocked
            if was_failing and not self._is_failing:
                self._due = now
        if self.is_leader and (is_new or now >= self._due) and not self._closed.is_set():
            self._chosen, self._due = chosen, now + chosen.sync_interval
            exchange.sync(self._workspace)
            self._is_failing, self._problem = False, ""
