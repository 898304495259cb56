"""Locks between processes that nothing else in a process can drop, and that nobody waits on for ever.

While a process holds a lock it touches the lock's file twice a second. So a waiter can tell a holder that is at work
from one that is suspended (by Ctrl-Z or a debugger), and gives up on the latter early.
"""

import os
import random
import sys
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from io import FileIO
from pathlib import Path
from typing import Self

from filelock import lock_descriptor, unlock_descriptor

from graphkb.errors import StorageError
from graphkb.store.disk import forks

WAIT_SECONDS = 25  # for a turn at writing; clients give up on a call at 60
LONG_WAIT_SECONDS = 1800  # for work on the whole store, which the waiter would otherwise have to do itself
READ_PATIENCE_SECONDS = 3.0  # with a holder that shows no sign of life
WRITE_PATIENCE_SECONDS = 15.0
BEAT_SECONDS = 0.5


class Busy(StorageError):
    """A lock could not be had in time. Nothing was changed."""


class Stuck(Busy):
    """The holder of a lock shows no sign of life."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"Another process holds {path} and has stopped: it may be suspended, or in a debugger. "
            "Nothing was changed. Resume or end it, then try again."
        )


class Lock:
    """A lock on a file, for one use at a time. It ends with its object or its process. `with` waits for it."""

    def __init__(self, path: Path, *, seconds: float | None = None, patience: float | None = None) -> None:
        self.path = path
        self._seconds, self._patience = seconds or LONG_WAIT_SECONDS, patience or READ_PATIENCE_SECONDS
        self._file: FileIO | None = None

    @property
    def is_locked(self) -> bool:
        return self._file is not None and not self._file.closed

    def __enter__(self) -> Self:
        if not (self.is_locked or self.take(self._seconds)):
            raise Busy(f"Another process has held {self.path} for {self._seconds:g} seconds. Try again.")
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def take(self, seconds: float = 0) -> bool:
        """Take the lock, and tell whether that worked in time. Raise Stuck as soon as waiting is seen to be vain."""
        file = _holdings.open(self.path)
        try:
            if is_had := self._wait(file.fileno(), seconds):
                self._file = file
                _holdings.add(self)
            else:
                file.close()
        except BaseException:  # such as Ctrl-C in a notebook, whose process lives on
            file.close()
            raise
        return is_had

    def release(self) -> None:
        if (file := self._file) and not file.closed:
            with file:
                unlock_descriptor(file.fileno())

    def _wait(self, descriptor: int, seconds: float) -> bool:
        began = time.monotonic()
        while not lock_descriptor(descriptor, blocking=False):
            if (waited := time.monotonic() - began) >= seconds:
                return False
            if _holdings.silence(self.path, os.fstat(descriptor).st_mtime) > self._patience:
                raise Stuck(self.path)
            # Short steps at first, or a busy writer would starve the rest.
            time.sleep(random.uniform(0.0002, 0.002 if waited < 1 else 0.02))
        return True


class FolderLock:
    """Shows that a folder's journal is open, so that nothing replaces it meanwhile. It ends with its process.

    The lock is on the folder itself, since the journal may be damaged and the cache deleted. Windows needs none: it
    does not let an open file be moved.
    """

    def __init__(self, folder: Path, *, alone: bool, seconds: float = 0) -> None:
        """Take the lock, or raise TimeoutError."""
        self.close: Callable[[], object] = lambda: None
        if sys.platform == "win32":
            return
        descriptor = os.open(folder, os.O_RDONLY)
        self.close = weakref.finalize(self, os.close, descriptor)
        deadline = time.monotonic() + seconds
        while not _lock_folder(descriptor, alone):
            if time.monotonic() > deadline:
                self.close()
                raise TimeoutError(f"another process is using {folder}")
            time.sleep(0.02)


def _lock_folder(descriptor: int, alone: bool) -> bool:
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(descriptor, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        except OSError:
            if alone:  # a file system without such locks can still be read and written
                raise
    return True


class _Holdings:
    """This process's locks, the thread that touches their files, and what it has seen of other holders."""

    def __init__(self) -> None:
        self._locks: weakref.WeakSet[Lock] = weakref.WeakSet()
        self._files: weakref.WeakSet[FileIO] = weakref.WeakSet()
        self._beats: dict[Path, tuple[float, float]] = {}  # a file's last touch, and when that was first seen
        self._starting = threading.RLock()
        self._heart: threading.Thread | None = None

    def open(self, path: Path) -> FileIO:
        with forks.held_off():
            self._files.add(file := FileIO(path, "a", opener=partial(os.open, mode=0o600)))
        return file

    def add(self, lock: Lock) -> None:
        self._beats.pop(lock.path, None)
        _touch(lock.path)
        with self._starting:
            self._locks.add(lock)
            if not (self._heart and self._heart.is_alive()):
                self._heart = threading.Thread(target=self._beat, name="graphkb_locks", daemon=True)
                with suppress(RuntimeError):  # no thread can be started while Python exits
                    self._heart.start()

    def silence(self, path: Path, touched: float) -> float:
        """Return how long a file has gone untouched. As clocks jump, that counts only after a missed beat."""
        last, seen_at = self._beats.get(path, (None, 0.0))
        if touched != last:
            self._beats[path] = (touched, seen_at := time.monotonic())
        watched = time.monotonic() - seen_at
        return max(watched, time.time() - touched) if watched > 2 * BEAT_SECONDS else 0

    def leave_to_parent(self) -> None:
        """Close a forked child's copies of the descriptors, which would keep locks held after the parent's death."""
        for file in list(self._files):
            file.close()
        self._starting, self._heart = threading.RLock(), None

    def _beat(self) -> None:
        while True:
            time.sleep(BEAT_SECONDS)
            with self._starting:
                if not (held := [lock.path for lock in list(self._locks) if lock.is_locked]):
                    self._heart = None
                    return
            for path in held:
                _touch(path)


def _touch(path: Path) -> None:
    with suppress(OSError):  # the cache may have been deleted
        os.utime(path)


_holdings = _Holdings()
forks.in_child(_holdings.leave_to_parent)
