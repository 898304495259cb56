"""One model's vectors, by the digest of their text. They outlast edits of other text, and rebuilds of the index."""

import json
import sqlite3
import zlib
from collections.abc import Collection, Iterable

from graphkb.errors import StorageError
from graphkb.store.disk.cache import Cache
from graphkb.store.disk.sqlite import Database, create, newest, remove, successor

_SCHEMA = """CREATE TABLE vectors (id INTEGER PRIMARY KEY AUTOINCREMENT, digest INTEGER UNIQUE, vector BLOB,
             checksum INTEGER)"""


class VectorsDamaged(StorageError):
    """The vectors' file was damaged, and has been removed."""


class VectorFile:
    """The file. As with the index, a damaged one is succeeded by one with a new name, as others may have it open."""

    def __init__(self, cache: Cache, model: str) -> None:
        folder = cache.root / "vectors"
        with cache.lock("vectors"):
            folder.mkdir(exist_ok=True)
            self._path = newest(folder, f"{model}.") or create(successor(folder, f"{model}."), [_SCHEMA], StorageError)
        self.database = Database(self._path, durable=False, on_damage=self._damaged)

    def last(self) -> int:
        with self.database.read() as connection:
            return int(connection.execute("SELECT coalesce(max(id), 0) FROM vectors").fetchone()[0])

    def between(self, after: int, until: int) -> list[tuple[int, bytes]]:
        with self.database.read() as connection:
            query = "SELECT digest, vector, checksum FROM vectors WHERE id > ? AND id <= ?"
            return self._checked(connection.execute(query, (after, until)).fetchall())

    def of(self, digests: Collection[int]) -> list[tuple[int, bytes]]:
        with self.database.read() as connection:
            query = "SELECT digest, vector, checksum FROM json_each(?) CROSS JOIN vectors ON digest = value"
            return self._checked(connection.execute(query, (json.dumps(list(digests)),)).fetchall())

    def add(self, vectors: Iterable[tuple[int, bytes]]) -> None:
        with self.database.write() as connection:
            rows = ((digest, vector, _checksum(digest, vector)) for digest, vector in vectors)
            connection.executemany("INSERT OR IGNORE INTO vectors VALUES (NULL, ?, ?, ?)", rows)

    def verify(self) -> None:
        """Read the whole file, and remove it if it is damaged."""
        with self.database.read() as connection:
            if (verdict := connection.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                raise self._damaged(verdict)
            found = connection.execute("SELECT digest, vector, checksum FROM vectors")
            while self._checked(found.fetchmany(10_000)):
                pass

    def close(self) -> None:
        self.database.close()

    def _checked(self, rows: list[tuple[int, bytes, int]]) -> list[tuple[int, bytes]]:
        for digest, vector, checksum in rows:
            if not (isinstance(digest, int) and isinstance(vector, bytes) and _checksum(digest, vector) == checksum):
                raise self._damaged("one fails its checksum")
        return [row[:2] for row in rows]

    def _damaged(self, cause: str) -> StorageError:
        remove(self._path.parent.glob(f"{self._path.name}*"))
        return VectorsDamaged(f"the vectors were damaged ({cause}) and are being made again")


def _checksum(digest: int, vector: bytes) -> int:
    return zlib.crc32(vector, zlib.crc32(digest.to_bytes(8, signed=True)))


def digests(connection: sqlite3.Connection) -> list[int]:
    """Return the digests of the search index's passages."""
    return [digest for (digest,) in connection.execute("SELECT digest FROM passages")]


def keep_only(database: Database, digests: Collection[int], until: int = 1 << 62) -> None:
    with database.write() as connection:
        query = "DELETE FROM vectors WHERE id <= ? AND digest NOT IN (SELECT value FROM json_each(?))"
        connection.execute(query, (until, json.dumps(list(digests))))
