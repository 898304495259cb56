"""A copy of a store in a temporary folder, to read from while its own is full, read-only or blocked.

Even reading needs room: SQLite keeps files beside the journal, and the index and the graph must follow it.
"""

import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from graphkb.errors import StorageError
from graphkb.store.disk import forks
from graphkb.store.disk.cache import LAYOUT, Cache, Scratch, size_of, spare_folder
from graphkb.store.disk.sqlite import Unwritable, log_of, read_only
from graphkb.store.disk.sqlite_guard import is_blocked
from graphkb.store.journal.local import LocalJournal
from graphkb.store.journal.records import Mark

_WORTH_COPYING = ("imported", "vectors", *(f"v{LAYOUT}/{name}" for name in ("search", "snapshots", "locks")))
_MARGIN_BYTES = 16 << 20
_ATTEMPTS = 5
_HEAD = "SELECT position, stamp FROM commits ORDER BY position DESC LIMIT 1"

Signature = list[tuple[Path, int, int, int]]


class Mirror(LocalJournal):
    """Asking for the head brings it up to date, as someone else may be able to write to the original."""

    def __init__(self, original: Path, refusal: str) -> None:
        self._original, self._refusal = original, refusal
        self._following = threading.Lock()
        self._copied: Signature = []
        kept = Cache(original.parent)
        folders = [kept.root / name for name in _WORTH_COPYING]
        size = size_of([original, log_of(original), *(file for folder in folders for file in _files(folder))])
        self.scratch = Scratch(spare_folder(2 * size + _MARGIN_BYTES))
        self.cache = Cache(self.scratch.path)
        try:
            for folder in folders:
                _copy_folder(folder, self.cache.root / folder.relative_to(kept.root))
            self.path, self._shown_as = self.scratch.path / original.name, original
            self._follow(None)
            super().__init__(self.path, self.cache, shown_as=original)
            self._file.watch(False)
        except BaseException:
            self.scratch.discard()
            raise

    def head(self) -> Mark:
        with self._following:
            self._follow(super().head())
        return super().head()

    def copy_to(self, path: Path) -> None:
        self.head()
        super().copy_to(path)

    def require_continuation_of(self, seen: Mark) -> None:
        """It follows the original, whatever is put there."""

    def probe(self) -> None:
        raise Unwritable(self._refusal)

    def _require_writable(self, connection: sqlite3.Connection) -> None:
        raise Unwritable(self._refusal)

    def _follow(self, head: Mark | None) -> None:
        try:
            with forks.held_off(), self._source() as source:
                if source and Mark(*source.execute(_HEAD).fetchone() or ()) != head:
                    with closing(sqlite3.connect(self.path)) as copy:
                        source.backup(copy)
        except (sqlite3.OperationalError, OSError) as error:
            self._copied = []
            raise Unwritable(f"{self._refusal} No copy of it can be read either: {error}.") from error
        except (sqlite3.Error, UnicodeDecodeError) as error:
            self._copied = []
            raise self._damaged(str(error)) from error

    @contextmanager
    def _source(self) -> Iterator[sqlite3.Connection | None]:
        """SQLite reads the original if the files that it needs beside it are there. If not, nobody has it open."""
        files = [self._original, log_of(self._original)]
        for _ in range(_ATTEMPTS):
            if size_of(files[:1]) and not is_blocked(self._original):
                with closing(read_only(self._original)) as source:
                    if _can_read(source):
                        yield source
                        return
            if (before := _signature(files)) == self._copied:
                yield None
                return
            with closing(Scratch(self.cache)) as scratch:
                with suppress(FileNotFoundError):
                    for file, *_ in before:
                        shutil.copyfile(file, scratch.path / file.name)
                if _signature(files) == before:
                    self._copied = before
                    with closing(read_only(scratch.path / self._original.name)) as source:
                        yield source
                    return
        raise StorageError(f"{self._original} keeps changing while it is copied. Try again.")


def _can_read(connection: sqlite3.Connection) -> bool:
    with suppress(sqlite3.OperationalError):
        connection.execute("PRAGMA busy_timeout = 200")  # the files can be copied instead
        connection.execute("BEGIN")
        connection.execute("PRAGMA schema_version").fetchone()
        return True
    return False


def _files(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(path for path in folder.iterdir() if not path.name.endswith("-shm"))
    return []


def _signature(files: list[Path]) -> Signature:
    found = []
    for file in files:
        with suppress(FileNotFoundError):
            status = file.stat()
            found.append((file, status.st_ino, status.st_size, status.st_mtime_ns))
    return found


def _copy_folder(folder: Path, target: Path) -> None:
    """It only saves rebuilding, so it is left out if it changes meanwhile or may not be read."""
    target.mkdir(parents=True)
    with suppress(OSError):
        before = _signature(_files(folder))
        for file, *_ in before:
            shutil.copyfile(file, target / file.name)
        if _signature(_files(folder)) == before:
            return
    for file in _files(target):
        file.unlink()
