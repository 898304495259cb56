"""Keeps a fork, such as a `multiprocessing` worker, from inheriting half of a call into a native library.

A fork copies the locks that SQLite, the engine and the model hold, but not the threads that would release them. So it
waits for a moment at which no thread is inside one, and the child begins with no connection open. A child that was
forked at any other moment refuses to work.
"""

import os
import sys
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import wraps
from typing import ParamSpec, TypeVar

from graphkb.errors import StorageError

WAIT_SECONDS = 10.0

P = ParamSpec("P")
R = TypeVar("R")


class _Gate:
    """Lets a fork wait until no thread is inside. Each stay has a plain lock, which even Ctrl-C releases."""

    def __init__(self) -> None:
        self.preparations: list[Callable[[], None]] = []
        self._entry = threading.RLock()  # reentrant, since collecting garbage may close a store at any point
        self._stays: weakref.WeakSet[threading.Lock] = weakref.WeakSet()
        self._shut: ExitStack | None = None  # all of those locks, during a fork at a quiet moment
        self._is_torn = False

    def stay(self) -> "threading.Lock":
        if self._is_torn:
            raise StorageError(
                "This process was forked in the middle of a call to graphkb, so it cannot use a store. "
                'Fork between calls, or start workers with multiprocessing.get_context("spawn").'
            )
        with self._entry:
            self._stays.add(lock := threading.Lock())
        return lock

    def shut(self) -> None:
        deadline = time.monotonic() + WAIT_SECONDS
        while not self._is_torn and not self._try_to_shut() and time.monotonic() < deadline:
            time.sleep(0.001)
        for prepare in self.preparations if self._shut else ():
            prepare()

    def open_in_parent(self) -> None:
        shut, self._shut = self._shut, None
        if shut:
            shut.close()

    def open_in_child(self) -> None:
        self._is_torn = self._shut is None
        self._entry, self._stays, self._shut = threading.RLock(), weakref.WeakSet(), None

    def _try_to_shut(self) -> bool:
        with ExitStack() as held:
            held.enter_context(self._entry)
            for lock in list(self._stays):
                if not lock.acquire(blocking=False):
                    return False
                held.callback(lock.release)
            self._shut = held.pop_all()
        return True


_gate = _Gate()


def held_off() -> AbstractContextManager[object]:
    """Return a context for whatever a fork must not cut in two."""
    return _gate.stay()


def undivided(function: Callable[P, R]) -> Callable[P, R]:
    """Hold off forks while a function runs."""

    @wraps(function)
    def whole(*args: P.args, **kwargs: P.kwargs) -> R:
        with held_off():
            return function(*args, **kwargs)

    return whole


def before(prepare: Callable[[], None]) -> None:
    """Have a function called before each fork, while no thread is inside `held_off`."""
    _gate.preparations.append(prepare)


def in_child(renew: Callable[[], None]) -> None:
    """Have a function called first thing in each forked child."""
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=renew)


def keep_forever(thing: object) -> None:
    """Keep an object from being destroyed, even at exit, when its destructor would hang or do harm."""
    import ctypes

    ctypes.pythonapi.Py_IncRef(ctypes.py_object(thing))


if sys.platform != "win32":
    os.register_at_fork(before=_gate.shut, after_in_parent=_gate.open_in_parent, after_in_child=_gate.open_in_child)
