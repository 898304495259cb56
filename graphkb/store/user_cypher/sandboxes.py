"""Keeps a few sandboxes between queries, so that a query seldom waits for its graph to be loaded."""

import threading
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

from graphkb.errors import StorageError
from graphkb.store.disk.cache import Cache
from graphkb.store.user_cypher.sandbox import Sandbox, Table
from graphkb.store.view import View

MOST_SANDBOXES = 4
IDLE_SECONDS = 300.0
PATIENCE_SECONDS = 1.0  # behind a query that has run for longer, another takes a sandbox of its own


class Key(NamedTuple):
    spaces: tuple[int, ...]
    past: bool  # kept apart, so that a look at the past does not unload the present


class Sandboxes:
    """Safe to share between threads."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._closed = False
        self._changed = threading.Condition()
        self._keys: dict[Sandbox, Key] = {}
        self._idle: dict[Sandbox, threading.Timer] = {}  # the longest idle first

    def run(self, view: View, query: str, parameters: Mapping[str, Any], as_of: int | None = None) -> Table:
        sandbox = self._take(Key(tuple(view.spaces), as_of is not None))
        try:
            return sandbox.run(view, query, parameters, as_of)
        finally:
            self._give_back(sandbox)

    def drop(self) -> None:
        """Ends the idle ones."""
        with self._changed:
            for sandbox in list(self._idle):
                self._retire(sandbox)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self.drop()
            for sandbox in self._keys:  # its thread closes it
                sandbox.abandon()
            self._changed.notify_all()

    def _take(self, key: Key) -> Sandbox:
        with self._changed:
            while not self._closed:
                if sandbox := self._available(key):
                    return sandbox
                self._changed.wait(PATIENCE_SECONDS / 4)
        raise StorageError("The store was closed. Open it again with graphkb.open().")

    def _available(self, key: Key) -> Sandbox | None:
        for sandbox in reversed(self._idle):
            if self._keys[sandbox] == key:
                self._idle.pop(sandbox).cancel()
                return sandbox
        if any(its_key == key and not _is_slow(sandbox) for sandbox, its_key in self._keys.items()):
            return None
        if len(self._keys) >= MOST_SANDBOXES:
            if not self._idle:
                return None
            self._retire(next(iter(self._idle)))
        sandbox = Sandbox(self._cache)
        self._keys[sandbox] = key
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
        del self._keys[sandbox]
        sandbox.close()


def _is_slow(sandbox: Sandbox) -> bool:
    since = sandbox.running_since
    return since is not None and time.monotonic() - since > PATIENCE_SECONDS
