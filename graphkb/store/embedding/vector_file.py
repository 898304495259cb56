"""One model's vectors, by the digest of their text. They outlast edits of other text, and rebuilds of the index."""

import json
import sqlite3
import time
from collections.abc import Collection, Iterable
from contextlib import suppress

from graphkb.errors import StorageError
from graphkb.store.cache import Cache
from graphkb.store.sqlite import Database, create

_SCHEMA = "CREATE TABLE vectors (id INTEGER PRIMARY KEY AUTOINCREMENT, digest INTEGER UNIQUE, vector BLOB)"


class VectorFile:
    """As with the index, a damaged file is succeeded by one with a new name, since others may have it open."""

    def __init__(self, cache: Cache, model: str) -> None:
        self._folder = cache.root / "vectors"
        with cache.lock("vectors"):
            self._folder.mkdir(exist_ok=True)
            if not any(self._folder.glob(f"{model}-*.sqlite")):
                create(self._folder / f"{model}-{time.time_ns()}.sqlite", [_SCHEMA], StorageError)
            self._path = max(self._folder.glob(f"{model}-*.sqlite"))
        self._database = Database(self._path, durable=False, on_damage=self._damaged)

    def last(self) -> int:
        with self._database.read() as connection:
            return int(connection.execute("SELECT coalesce(max(id), 0) FROM vectors").fetchone()[0])

    def between(self, after: int, until: int) -> list[tuple[int, bytes]]:
        with self._database.read() as connection:
            query = "SELECT digest, vector FROM vectors WHERE id > ? AND id <= ?"
            return connection.execute(query, (after, until)).fetchall()

    def of(self, digests: Collection[int]) -> list[tuple[int, bytes]]:
        with self._database.read() as connection:
            query = "SELECT digest, vector FROM json_each(?) CROSS JOIN vectors ON digest = value"
            return connection.execute(query, (json.dumps(list(digests)),)).fetchall()

    def add(self, vectors: Iterable[tuple[int, bytes]]) -> None:
        with self._database.write() as connection:
            connection.executemany("INSERT OR IGNORE INTO vectors VALUES (NULL, ?, ?)", vectors)

    def keep_only(self, digests: Collection[int], until: int) -> None:
        keep_only(self._database, digests, until)

    def close(self) -> None:
        self._database.close()

    def _damaged(self, cause: str) -> StorageError:
        for file in self._folder.glob(f"{self._path.name}*"):
            with suppress(OSError):  # on Windows, while another process has it open
                file.unlink()
        return StorageError(f"the vectors were damaged ({cause}) and are being made again")


def digests(connection: sqlite3.Connection) -> list[int]:
    """Those of the search index's passages."""
    return [digest for (digest,) in connection.execute("SELECT digest FROM passages")]


def keep_only(database: Database, digests: Collection[int], until: int = 1 << 62) -> None:
    with database.write() as connection:
        query = "DELETE FROM vectors WHERE id <= ? AND digest NOT IN (SELECT value FROM json_each(?))"
        connection.execute(query, (until, json.dumps(list(digests))))
