"""A journal's file that notices when something is copied or moved over it.

SQLite would go on with its cached pages and its log, and mix the two stores. The file changes only at a checkpoint, and
whoever makes one notes the result beside it. Any other change is somebody else's.
"""

import sqlite3
import time
import zlib
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from graphkb.errors import StorageError
from graphkb.store.disk import forks, state_file
from graphkb.store.disk.sqlite import Database, unwritable, uri
from graphkb.store.disk.sqlite_guard import identity, memory_of
from graphkb.store.journal.records import HEAD_QUERY

_CHANGING = "changing"
_LOOKS = 5
_CONTENT = ("PRAGMA schema_version", HEAD_QUERY)


class Replaced(StorageError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"The journal {path} was deleted or replaced while in use, so this process will not touch it. "
            "Restart the server, or open the store again, to use what is there now."
        )


class WatchedDatabase(Database):
    def __init__(self, path: Path, *, on_damage: Callable[[str], StorageError]) -> None:
        super().__init__(path, durable=True, on_damage=on_damage)
        self.note = path.with_name(f"{path.name}-state")  # the file's state, and a digest of its content
        self._companions = (self.log, memory_of(path))
        self._known: list[str] | None = None
        self._known_companions: list[tuple[int, int] | None] = []
        self._is_replaced = self._is_noted = False

    def watch(self, is_wanted: bool = True) -> None:
        """Take the files as they are now for the right ones, or stop watching."""
        self._known = self._state() if is_wanted else None
        self._known_companions = list(map(identity, self._companions))

    def refuse_if_replaced(self) -> None:
        if self._is_replaced or (self._known and not self._is_the_same(self._known)):
            raise self.replaced()

    def replaced(self) -> StorageError:
        """Return the error to raise, and leave the files as they are from now on."""
        self._is_replaced = self.keeps_log = True
        self.disconnect()
        return Replaced(self.path)

    def prepare_to_log(self) -> None:
        """Note which file the log is about to continue, if that is not noted. The caller holds the write lock."""
        if not self._is_noted and state_file.read(self.note)[:-1] != self._state():
            self._write_note(*self._state(), self._content())
        self._is_noted = True

    def has_foreign_log(self) -> bool:
        """Return whether the log holds commits that continue another file than the one beside it."""
        noted = state_file.read(self.note)
        if not (noted and noted[-1] != _CHANGING and noted[:-1] != self._state() and self._has_log_to_move()):
            return False
        return noted[-1] != self._content() and noted == state_file.read(self.note)

    def _is_the_same(self, known: list[str]) -> bool:
        if list(map(identity, self._companions)) != self._known_companions:
            return False
        for _ in range(_LOOKS):  # the file and its note cannot be read in one step
            if (state := self._state()) == known:
                return True
            if state[0] != known[0]:
                return False
            if state_file.read(self.note)[:-1] in (state, state[:1]):
                self._known = state
                return True
            time.sleep(0.002)
        return False

    def _move_log(self, *, empty: bool) -> None:
        self.refuse_if_replaced()
        self._write_note(self._state()[0], _CHANGING)
        super()._move_log(empty=empty)
        state_file.write(self.note, *self._state(), self._content())

    def _write_note(self, *words: str) -> None:
        if not state_file.write(self.note, *words, durably=True):
            raise unwritable(self.note, "it cannot be written")

    def _state(self) -> list[str]:
        try:
            found = self.path.stat()
        except OSError:
            return ["gone"]
        return [f"{found.st_ino:x}"[-16:], f"{found.st_size:x}", f"{found.st_mtime_ns:x}"]

    def _content(self) -> str:
        """Return a digest of what the file holds without its log, which a copy of the file shares."""
        found = []
        alone = uri(self.path, "mode=ro&immutable=1")
        with forks.held_off(), suppress(sqlite3.Error, UnicodeError), closing(sqlite3.connect(alone, uri=True)) as file:
            for query in _CONTENT:
                found.append(file.execute(query).fetchone())
        return f"{zlib.crc32(repr(found).encode()):x}"
