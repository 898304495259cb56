"""A SQLite file with a checksum for each page, since SQLite itself would serve a flipped bit as data.

In write-ahead mode the file changes only at a checkpoint, and the log has checksums of its own. So checkpoints are
made here alone, and each brings the seal up to date for the pages that it moves. The seal therefore holds whenever and
however a process ends, and writing never costs a reading of the whole file.
"""

import mmap
import struct
from array import array
from collections.abc import Callable
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_64, xxh3_64_intdigest

from graphkb.errors import StorageError
from graphkb.store.disk import sqlite
from graphkb.store.disk.locks import Lock
from graphkb.store.disk.sqlite import Database

_PAGE = 4096  # SQLite's default
_CHUNK = 256 * _PAGE
_MOVING = 1  # in place of the checksum of a page that a checkpoint is about to write
# https://www.sqlite.org/fileformat2.html#the_write_ahead_log
_LOG_HEADER = struct.Struct(">16xQ8x")  # the salt, which is new whenever the log starts over
_FRAME = struct.Struct(f">I4xQ{8 + _PAGE}x")  # the page's number, and the salt


class _Moved(NamedTuple):
    """The start of the log, as the last checkpoint moved it. An older part of it must not hide what is in the file."""

    salt: int = 0
    size: int = 0
    checksum: int = 0
    is_partial: int = 0  # the file makes no sense without the log


class _Pages:
    """Reads a file's pages past SQLite."""

    def __init__(self, file: FileIO) -> None:
        self._file = file

    def checksum(self, page: int) -> int:
        """A page past the end is yet to be written."""
        self._file.seek(page * _PAGE)
        return xxh3_64_intdigest(data) if (data := self._file.read(_PAGE)) else _MOVING

    def checksums(self) -> "array[int]":
        found, buffer = array("Q"), memoryview(bytearray(_CHUNK))
        pages = [buffer[start : start + _PAGE] for start in range(0, _CHUNK, _PAGE)]
        self._file.seek(0)
        while size := self._file.readinto(buffer):
            found.extend(map(xxh3_64_intdigest, pages[: size // _PAGE]))
        return found


class SealedDatabase(Database):
    """`lock` gives the lock that orders checkpoints. Whoever makes, seals or checks one of these holds it."""

    def __init__(self, path: Path, *, lock: Callable[[], Lock], on_damage: Callable[[str], StorageError]):
        super().__init__(path, durable=False, on_damage=on_damage)
        self._seal_lock = lock
        self._seal = path.with_name(f"{path.name}-seal")

    def seal(self) -> None:
        """Makes the seal of a new file."""
        self._seal.touch(mode=0o600)
        self._write_seal(_Moved(), self._pages().checksums())

    def check(self) -> None:
        """Reads the whole file."""
        (moved, sealed), found = self._read_seal(), self._pages().checksums()
        if len(sealed) < len(found):
            raise self._on_damage("it is longer than its seal")
        if found != sealed:
            found.extend([_MOVING] * (len(sealed) - len(found)))
            for page, (checksum, expected) in enumerate(zip(found, sealed, strict=True)):
                if expected not in (checksum, _MOVING):
                    raise self._on_damage(f"page {page + 1} fails its checksum")
        if moved.size:
            salt, checksum = self._start_of_log(moved.size)
            # The salt is read again, since a writer may have started the log over meanwhile.
            is_same_log = salt == moved.salt == self._start_of_log(0)[0]
            if checksum != moved.checksum if is_same_log else moved.is_partial:
                raise self._on_damage("its log fails its checksum")

    def _pages(self) -> _Pages:
        """Reads through the guard's descriptor, since closing another would drop SQLite's locks."""
        with self.read():
            if not (guard := self._guard):
                raise self._on_damage("it has no write-ahead log")
        return _Pages(guard.file)

    def _move_log(self, *, empty: bool) -> None:
        if not (self.path.exists() and (lock := self._seal_lock()).take()):
            return
        with lock:
            salt, frames, moved, sealed = self._move(self._pages())
            if moved == frames:
                with self._transaction() as connection:  # the first write after a checkpoint starts the log over
                    connection.execute(f"PRAGMA journal_size_limit = {0 if empty else sqlite.LOG_BYTES}")
                    connection.execute("PRAGMA user_version = 0")
            if moved > 0 and self._start_of_log(0)[0] == salt:  # a reader is in the way
                size = _LOG_HEADER.size + frames * _FRAME.size
                self._write_seal(_Moved(salt, size, self._start_of_log(size)[1], moved < frames), sealed)

    def _has_log_to_move(self) -> bool:
        """Starting the log over leaves one frame in it."""
        return self.log.stat().st_size > _LOG_HEADER.size + _FRAME.size

    def _move(self, pages: _Pages) -> tuple[int, int, int, "array[int]"]:
        """Returns the log's salt, how many frames it has, how many of them are now in the file, and the seal."""
        # One connection keeps writers out, so that the log holds no page but those that are marked as moving.
        with self._transaction() as holder, self.read() as connection:
            (_, sealed), (salt, logged) = self._read_seal(), self._pages_in_log()
            count = max(holder.execute("PRAGMA page_count").fetchone()[0], len(sealed))
            moving = {page for page in logged if page < count}.union(_still_moving(sealed), range(len(sealed), count))
            sealed.extend([_MOVING] * (count - len(sealed)))
            for page in moving:  # its new state was made from the old, so damage must not be sealed in
                if sealed[page] not in (_MOVING, pages.checksum(page)):
                    raise self._on_damage(f"page {page + 1} fails its checksum")
                sealed[page] = _MOVING
            self._write_seal(_Moved(), sealed)
            _, frames, moved = connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
            for page in moving:
                sealed[page] = pages.checksum(page)
            self._write_seal(_Moved(), sealed)
        return salt, frames, moved, sealed

    def _pages_in_log(self) -> tuple[int, set[int]]:
        """With its salt."""
        if self.log.stat().st_size < _LOG_HEADER.size:
            return 0, set()
        with self.log.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as log:
            salt = _salt(log[: _LOG_HEADER.size])
            starts = range(_LOG_HEADER.size, len(log) - _FRAME.size + 1, _FRAME.size)
            frames = (_FRAME.unpack_from(log, start) for start in starts)
            return salt, {page - 1 for page, its_salt in frames if its_salt == salt and page}

    def _start_of_log(self, size: int) -> tuple[int, int]:
        """Its salt, and the checksum of so many bytes."""
        with suppress(FileNotFoundError), self.log.open("rb") as log:
            digest = xxh3_64(header := log.read(_LOG_HEADER.size))
            while block := log.read(max(min(size - log.tell(), _CHUNK), 0)):
                digest.update(block)
            return _salt(header), digest.intdigest()
        return 0, 0

    def _read_seal(self) -> tuple[_Moved, "array[int]"]:
        try:
            values = array("Q", self._seal.read_bytes())
            return _Moved._make(values[: len(_Moved._fields)]), values[len(_Moved._fields) :]
        except (FileNotFoundError, ValueError, TypeError):
            raise self._on_damage("its seal is missing or cut short") from None

    def _write_seal(self, moved: _Moved, sealed: "array[int]") -> None:
        """In place: if this is cut short, each entry is either the old or the new one, and both are true."""
        with self._seal.open("r+b") as file:
            file.write(array("Q", moved) + sealed)


def _salt(header: bytes) -> int:
    return int(_LOG_HEADER.unpack(header)[0]) if len(header) == _LOG_HEADER.size else 0


def _still_moving(sealed: "array[int]") -> set[int]:
    """What a checkpoint left so when it was cut short."""
    if array("Q", [_MOVING]).tobytes() not in sealed.tobytes():
        return set()
    return {page for page, checksum in enumerate(sealed) if checksum == _MOVING}
