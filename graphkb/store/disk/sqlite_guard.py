"""Stands in for SQLite's own locks, which any code in the process drops by closing any descriptor of the file.

Copying a store's folder does that. Other processes then take this one for gone: the next to open the file resets the
memory that they share, and the next to close it deletes the write-ahead log. So the same locks are held a second time
here, in the kind that belongs to a descriptor. Windows needs none of this, as all of its locks are of that kind.
"""

import os
import struct
import sys
import threading
import weakref
from contextlib import suppress
from io import FileIO
from pathlib import Path

from graphkb.store.disk import forks

# Where SQLite locks, as (start, length): https://www.sqlite.org/walformat.html#wal_locks
_FILE_IN_USE = (0x40000002, 510)
_MEMORY_IN_USE = (128, 1)
_READ_MARKS = (124, 4)
_UNLESS_REFUSED = suppress(OSError)

if sys.platform != "win32":
    import fcntl

    _SET, _GET = (90, 92) if sys.platform == "darwin" else (37, 36)  # F_OFD_SETLK and F_OFD_GETLK

    def _read_lock(start: int, length: int) -> bytes:
        if sys.platform == "darwin":
            return struct.pack("qqihh", start, length, 0, fcntl.F_RDLCK, os.SEEK_SET)
        return struct.pack("hhqqi4x", fcntl.F_RDLCK, os.SEEK_SET, start, length, 0)

    _TYPE = struct.Struct("20xh2x" if sys.platform == "darwin" else "h30x")
    _ANY_READ_MARK = _read_lock(*_READ_MARKS)


class Guard:
    """Holds a file's locks. A process has one for each file: made after SQLite first reads it, and closed last."""

    def __init__(self, path: Path) -> None:
        self.file = path.open("rb", buffering=0)
        weakref.finalize(self, self.file.close).atexit = False
        self._memory = memory_of(path).open("rb", buffering=0)
        weakref.finalize(self, self._memory.close).atexit = False
        self.holds = False
        if sys.platform != "win32":
            with suppress(OSError):  # a system without such locks is left with SQLite's
                fcntl.fcntl(self.file, _SET, _read_lock(*_FILE_IN_USE))
                fcntl.fcntl(self._memory, _SET, _read_lock(*_MEMORY_IN_USE))
                self.holds = True

    def is_blocked(self) -> bool:
        return self.holds and _is_mark_moving(self._memory)

    def leave_to_parent(self) -> None:
        self.holds = False
        self.file.close()
        self._memory.close()


class ReadNotice:
    """Shows that a connection is reading, by a shared lock on the write-ahead log, which SQLite itself never locks."""

    def __init__(self, log: Path) -> None:
        self._log = log.open("rb", buffering=0)

    def post(self) -> None:
        if sys.platform != "win32":
            with _UNLESS_REFUSED:  # then `has_readers` is asking, so nobody is writing, and reading is safe
                fcntl.flock(self._log, fcntl.LOCK_SH | fcntl.LOCK_NB)

    def withdraw(self) -> None:
        if sys.platform != "win32":
            with _UNLESS_REFUSED:
                fcntl.flock(self._log, fcntl.LOCK_UN)

    def close(self) -> None:
        self._log.close()


def has_readers(log: Path) -> bool:
    """Tell whether any ReadNotice is posted, in any process. Only the holder of the write lock may ask."""
    if sys.platform != "win32":
        with forks.held_off(), log.open("rb", buffering=0) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
    return False


def is_blocked(path: Path) -> bool:
    """Tell whether reading a file must wait for a process that may be suspended."""
    with suppress(OSError), memory_of(path).open("rb", buffering=0) as memory:
        return _is_mark_moving(memory)
    return False


def guard_of(path: Path) -> Guard:
    key = (identity(path), identity(memory_of(path)))
    with _making:
        guard = _guards[key] = _guards.get(key) or Guard(path)
    return guard


def identity(path: Path) -> tuple[int, int] | None:
    """Return what tells a file from another that is later given its name."""
    try:
        found = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return found.st_dev, found.st_ino


def memory_of(path: Path) -> Path:
    return path.with_name(f"{path.name}-shm")


def _is_mark_moving(memory: FileIO) -> bool:
    """Tell whether a process is moving a read mark. If it is suspended there, SQLite spins for ten seconds."""
    if sys.platform != "win32":
        return bool(_TYPE.unpack(fcntl.fcntl(memory, _GET, _ANY_READ_MARK))[0] != fcntl.F_UNLCK)
    return False


def _leave_to_parent() -> None:
    for guard in list(_guards.values()):
        guard.leave_to_parent()
    _guards.clear()


_guards: "weakref.WeakValueDictionary[object, Guard]" = weakref.WeakValueDictionary()
_making = threading.RLock()
forks.in_child(_leave_to_parent)
