"""A SQLite file that many threads and processes use at once."""

import random
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from graphkb.errors import StorageError

WAIT_SECONDS = 50  # clients give up on a call at 60

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CANTOPEN)


class Database:
    """Lends each user a connection of its own, and turns SQLite's errors into graphkb's."""

    def __init__(self, path: Path, *, durable: bool, on_damage: Callable[[str], StorageError]) -> None:
        self.path = path
        self._durable = durable
        self._on_damage = on_damage
        self._idle: list[sqlite3.Connection] = []
        self._writer = threading.Lock()
        self._closed = False

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        try:
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                yield connection
            finally:
                connection.rollback()
                if self._closed:
                    connection.close()
                else:
                    self._idle.append(connection)
        except sqlite3.Error as error:
            raise self._translate(error) from error

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """One transaction, holding the file's write lock from the start."""
        with self._writer, self.read() as connection:
            _insist(connection, "BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def use_write_ahead_log(self) -> None:
        with self.read() as connection:
            _insist(connection, "PRAGMA journal_mode = WAL")

    def compact(self) -> None:
        """Writes the file anew, without free pages, and empties the write-ahead log."""
        with self._writer, self.read() as connection:
            _insist(connection, "VACUUM")
            deadline = time.monotonic() + WAIT_SECONDS
            while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() > deadline:
                    raise StorageError(f"Another process is still reading an old state of {self.path}. Try again.")
                time.sleep(0.01)

    def close(self) -> None:
        self._closed = True
        while self._idle:
            self._idle.pop().close()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"{self.path.as_uri()}?mode=rw",
            uri=True,
            timeout=WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            connection.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'NORMAL'}")
            connection.execute(f"PRAGMA fullfsync = {int(self._durable)}")  # on macOS, a plain fsync stops at the drive
            connection.execute("PRAGMA journal_size_limit = 8388608")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _translate(self, error: sqlite3.Error) -> StorageError:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF  # undecodable text has no code
        if code in _DAMAGE:
            return self._on_damage(str(error))
        if code == sqlite3.SQLITE_BUSY:
            return StorageError(f"Another process has held {self.path} for {WAIT_SECONDS} seconds. Try again.")
        return StorageError(f"{self.path} cannot be used: {error}. Check free disk space and permissions, then retry.")


def create(path: Path, schema: Iterable[str], on_damage: Callable[[str], StorageError]) -> Path:
    """Makes a file of the cache, which gets its name only when it is complete. The caller holds the folder's lock."""
    for left in path.parent.glob("new*"):
        with suppress(OSError):
            left.unlink()
    path.with_name("new").touch(mode=0o600)
    database = Database(path.with_name("new"), durable=False, on_damage=on_damage)
    try:
        with database.write() as connection:
            for statement in schema:
                connection.execute(statement)
        database.use_write_ahead_log()
    finally:
        database.close()
    return database.path.replace(path)


def _insist(connection: sqlite3.Connection, statement: str) -> None:
    """Wait for a lock in short steps. SQLite's own waits grow to 100 ms, which lets a busy writer starve the rest."""
    deadline = time.monotonic() + WAIT_SECONDS
    connection.execute("PRAGMA busy_timeout = 0")
    try:
        while True:
            try:
                connection.execute(statement)
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
            time.sleep(random.uniform(0.0002, 0.002))
    finally:
        connection.execute(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000}")
