"""Keeps a few sandboxes between queries, so that a query seldom waits for its graph to be loaded."""

import threading
import time
from collections.abc import Mapping
from typing import Any

from graphkb.errors import CLOSED, StorageError
from graphkb.store.disk.cache import Cache
from graphkb.store.journal.journal import Journal
from graphkb.store.user_cypher.sandbox import Sandbox, Scope, Table

MOST_SANDBOXES = 4
IDLE_SECONDS = 300.0
PATIENCE_SECONDS = 1.0  # behind a query that has run for longer, another takes a sandbox of its own


class Sandboxes:
    """A store's sandboxes, at most a few. Safe to share between threads."""

    def __init__(self, cache: Cache, journal: Journal) -> None:
        self._cache, self._journal = cache, journal
        self._closed = False
        self._changed = threading.Condition()
        self._all: set[Sandbox] = set()
        self._idle: dict[Sandbox, threading.Timer] = {}  # the longest idle first

    def run(self, scope: Scope, position: int, now: int, query: str, parameters: Mapping[str, Any]) -> Table:
        sandbox = self._take(scope)
        try:
            return sandbox.run(position, now, query, parameters)
        finally:
            self._give_back(sandbox)

    def drop(self) -> None:
        """End the idle sandboxes."""
        with self._changed:
            for sandbox in list(self._idle):
                self._retire(sandbox)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self.drop()
            for sandbox in self._all:  # its thread closes it
                sandbox.abandon()
            self._changed.notify_all()

    def _take(self, scope: Scope) -> Sandbox:
        with self._changed:
            while not self._closed:
                if sandbox := self._available(scope):
                    return sandbox
                self._changed.wait(PATIENCE_SECONDS / 4)
        raise StorageError(CLOSED)

    def _available(self, scope: Scope) -> Sandbox | None:
        for sandbox in reversed(self._idle):
            if sandbox.scope == scope:
                self._idle.pop(sandbox).cancel()
                return sandbox
        if any(sandbox.scope == scope and not _is_slow(sandbox) for sandbox in self._all):
            return None
        if len(self._all) >= MOST_SANDBOXES:
            if not self._idle:
                return None
            self._retire(next(iter(self._idle)))
        sandbox = Sandbox(self._cache, self._journal, scope)
        self._all.add(sandbox)
        return sandbox

    def _give_back(self, sandbox: Sandbox) -> None:
        with self._changed:
            self._idle[sandbox] = timer = threading.Timer(IDLE_SECONDS, self._expire, (sandbox,))
            if self._closed or not sandbox.has_process:
                self._retire(sandbox)
            else:
                timer.daemon = True
                timer.start()
            self._changed.notify_all()

    def _expire(self, sandbox: Sandbox) -> None:
        with self._changed:
            if self._idle.get(sandbox) is threading.current_thread():  # or it was used while this waited for the lock
                self._retire(sandbox)

    def _retire(self, sandbox: Sandbox) -> None:
        self._idle.pop(sandbox).cancel()
        self._all.remove(sandbox)
        sandbox.close()


def _is_slow(sandbox: Sandbox) -> bool:
    since = sandbox.running_since
    return since is not None and time.monotonic() - since > PATIENCE_SECONDS
