"""Keeps a fork, such as a `multiprocessing` worker, from inheriting half of a call into a native library.

A fork copies the locks that SQLite, the engine and the model hold, but not the threads that would release them. So it
waits for a moment at which no thread is inside one, and the child begins with no connection open. A child that was
forked at any other moment refuses to work.
"""

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ContextDecorator

from graphkb.errors import StorageError

WAIT_SECONDS = 10.0


class _Gate(ContextDecorator):
    def __init__(self) -> None:
        self.preparations: list[Callable[[], None]] = []
        self._lock = threading.RLock()  # reentrant, since collecting garbage may close a store at any point
        self._inside = 0
        self._is_torn = False

    def __enter__(self) -> None:
        if self._is_torn:
            raise StorageError(
                "This process was forked in the middle of a call to graphkb, so it cannot use a store. "
                'Fork between calls, or start workers with multiprocessing.get_context("spawn").'
            )
        with self._lock:
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1

    def close(self) -> None:
        deadline = time.monotonic() + WAIT_SECONDS
        self._lock.acquire()
        while self._inside and time.monotonic() < deadline:
            self._lock.release()
            time.sleep(0.001)
            self._lock.acquire()
        if not (self._inside or self._is_torn):
            for prepare in self.preparations:
                prepare()

    def open_in_parent(self) -> None:
        self._lock.release()

    def open_in_child(self) -> None:
        self._is_torn = self._is_torn or bool(self._inside)
        self._lock = threading.RLock()


held_off = _Gate()  # `with forks.held_off:` goes around whatever a fork must not cut in two


def before(prepare: Callable[[], None]) -> None:
    """Has a function called before each fork, while no thread is inside `held_off`."""
    held_off.preparations.append(prepare)


def in_child(renew: Callable[[], None]) -> None:
    """Has a function called first thing in each forked child."""
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=renew)


def keep_forever(thing: object) -> None:
    """Keeps an object from being destroyed, even at exit, when its destructor would hang or do harm."""
    import ctypes

    ctypes.pythonapi.Py_IncRef(ctypes.py_object(thing))


if sys.platform != "win32":
    os.register_at_fork(
        before=held_off.close, after_in_parent=held_off.open_in_parent, after_in_child=held_off.open_in_child
    )
