"""Keeps reads going while a store's own folder is full or read-only, or a suspended process stands in the way.

Even reading needs room: SQLite keeps files beside the journal, and the index and the graph must follow it. So reads
then use a mirror, which is a copy of the store in a temporary folder. Nothing is ever written through it.
"""

import logging
import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from graphkb.errors import StorageError
from graphkb.store.components import JOURNAL_FILE, Components, open_team
from graphkb.store.disk import forks
from graphkb.store.disk.cache import LAYOUT, Cache, Scratch, size_of, spare_folder
from graphkb.store.disk.locks import Stuck
from graphkb.store.disk.sqlite import Unwritable, log_of, read_only
from graphkb.store.disk.sqlite_guard import is_blocked
from graphkb.store.index.index import Progress
from graphkb.store.journal.journal import Journal
from graphkb.store.journal.local import LocalJournal
from graphkb.store.journal.records import Mark, head_of

RETRY_SECONDS = 5.0  # how often reads try the store's own folder again. Writes always do.

_LONGEST_CALL_SECONDS = 60.0  # a mirror stays open so long after its last use, for the calls that are under way
_WORTH_COPYING = ("imported", "vectors", *(f"v{LAYOUT}/{name}" for name in ("search", "snapshots", "locks")))
_MARGIN_BYTES = 16 << 20
_ATTEMPTS = 5

Signature = list[tuple[Path, int, int, int]]

log = logging.getLogger("graphkb")


class Mirror:
    """One store's mirror. It is made when it is first needed, and removed once the store's own folder works again."""

    def __init__(self, store: Path, team_url: str | None) -> None:
        self.copy: Components | None = None
        self.in_use: Components | None = None  # the same, while reads go to it
        self.retry_at = 0.0  # on the monotonic clock
        self._store, self._team_url = store, team_url
        self._lock = threading.Lock()
        self._kept_until = 0.0

    def take_over(self, error: Unwritable | Stuck, progress: Progress | None) -> tuple[Components, Mark]:
        """Have reads use the mirror, and bring it up to date. Raise the store's own error if that does no better."""
        if isinstance(error, Stuck) if self._team_url else os.access(self._store / JOURNAL_FILE, os.R_OK):
            with suppress(Unwritable, OSError), self._lock:
                if not self.copy:
                    self.copy = self._open(str(error))
                    log.warning("%s Reading goes on from a temporary copy.", error)
                mark = self.copy.catch_up(progress)
                self.retry_at = time.monotonic() + RETRY_SECONDS
                self.in_use = self.copy
                return self.copy, mark
        raise error

    def hand_back(self, own: Components) -> None:
        """Have reads use the store's own components. The copy goes later, or at once if it holds what was purged."""
        if self.in_use:
            self._kept_until = time.monotonic() + _LONGEST_CALL_SECONDS
            self.in_use = None
        if (copy := self.copy) and (copy.rewrite != own.rewrite or time.monotonic() > self._kept_until):
            with self._lock:
                if not self.in_use:
                    self.copy = None
                    copy.close()

    def close(self) -> None:
        if copy := self.copy:
            copy.close()

    def _open(self, refusal: str) -> Components:
        if self._team_url:
            return open_team(None, self._team_url)
        return Components(None, partial(_copy_store, self._store, refusal))


def _copy_store(store: Path, refusal: str, stack: ExitStack) -> tuple[Journal, Cache]:
    original, kept = store / JOURNAL_FILE, Cache(store)
    folders = [kept.root / name for name in _WORTH_COPYING]
    size = size_of([original, log_of(original), *(file for folder in folders for file in _files(folder))])
    cache = Cache(stack.enter_context(Scratch(spare_folder(2 * size + _MARGIN_BYTES))))
    for folder in folders:
        _copy_folder(folder, cache.root / folder.relative_to(kept.root))
    return stack.enter_context(closing(_JournalCopy(original, cache, refusal))), cache


class _JournalCopy(LocalJournal):
    """Answers every write with `refusal`. Asking for the head updates it, as others may write to the original."""

    def __init__(self, original: Path, cache: Cache, refusal: str) -> None:
        self._original, self._cache, self._refusal = original, cache, refusal
        self._following = threading.Lock()
        self._copied: Signature = []
        self.path, self._shown_as = cache.store / original.name, original
        self._follow(None)
        super().__init__(self.path, cache, shown_as=original)
        self._file.watch(False)

    def head(self) -> Mark:
        with self._following:
            self._follow(super().head())
        return super().head()

    def copy_to(self, path: Path) -> None:
        self.head()
        super().copy_to(path)

    def require_continuation_of(self, seen: Mark) -> None:
        """Accept any journal: a mirror follows the original, whatever is put there."""

    def probe(self) -> None:
        raise Unwritable(self._refusal)

    def _require_writable(self, connection: sqlite3.Connection) -> None:
        raise Unwritable(self._refusal)

    def _follow(self, head: Mark | None) -> None:
        try:
            with forks.held_off(), self._source() as source:
                if source and head_of(source) != head:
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
        """Open the original if SQLite can, or else a copy of its files. Give None if they have not changed."""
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
            with self._cache.scratch() as scratch:
                with suppress(FileNotFoundError):
                    for file, *_ in before:
                        shutil.copyfile(file, scratch / file.name)
                if _signature(files) == before:
                    self._copied = before
                    with closing(read_only(scratch / self._original.name)) as source:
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
    """Copy a folder of the cache, unless it changes meanwhile or may not be read. It only saves rebuilding."""
    target.mkdir(parents=True)
    with suppress(OSError):
        before = _signature(_files(folder))
        for file, *_ in before:
            shutil.copyfile(file, target / file.name)
        if _signature(_files(folder)) == before:
            return
    for file in _files(target):
        file.unlink()
