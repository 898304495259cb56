"""A SQLite file that notices when something is copied or moved over it while it is open.

SQLite would go on with its cached pages and its log, and mix the two stores. The file changes only at a checkpoint, and
whoever makes one notes the result beside it. Any other change is somebody else's.
"""

import time
from collections.abc import Callable
from pathlib import Path

from graphkb.errors import StorageError
from graphkb.store import notes
from graphkb.store.sqlite import Database

_CHANGING = "changing"
_LOOKS = 5


class Replaced(StorageError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"The journal {path} was deleted or replaced while in use, so this process will not touch it. "
            "Restart the server, or open the store again, to use what is there now."
        )


class WatchedDatabase(Database):
    def __init__(self, path: Path, *, on_damage: Callable[[str], StorageError]) -> None:
        super().__init__(path, durable=True, on_damage=on_damage)
        self._note = path.with_name(f"{path.name}-state")
        self._known: list[str] | None = None
        self._is_replaced = False

    def watch(self, is_wanted: bool = True) -> None:
        """Takes the file as it is now for the right one, or stops watching."""
        self._known = self._state() if is_wanted else None

    def refuse_if_replaced(self) -> None:
        if self._is_replaced or not (self._known is None or self._is_as_known() or self._was_checkpointed()):
            raise self.replaced()

    def replaced(self) -> StorageError:
        """Returns the error to raise. From now on the files are left as they are."""
        self._is_replaced = self.keeps_log = True
        self.disconnect()
        return Replaced(self.path)

    def may_have_another_log(self) -> bool:
        """Returns whether the file was changed by something else while its write-ahead log held commits."""
        return self._has_log_to_move() and notes.read(self._note) not in ([], self._state())

    def _is_as_known(self) -> bool:
        return self._state() == self._known

    def _was_checkpointed(self) -> bool:
        assert self._known
        for _ in range(_LOOKS):  # the file and its note cannot be read in one step
            if (state := self._state())[:1] != self._known[:1]:
                return False
            if notes.read(self._note) in (state, [state[0], _CHANGING]):
                self._known = state
                return True
            time.sleep(0.002)
        return False

    def _move_log(self, *, empty: bool) -> None:
        self.refuse_if_replaced()
        if not notes.write(self._note, *self._state()[:1], _CHANGING):
            raise self._unwritable(f"{self._note.name} cannot be written")
        try:
            super()._move_log(empty=empty)
        finally:
            notes.write(self._note, *self._state())

    def _state(self) -> list[str]:
        try:
            found = self.path.stat()
        except OSError:
            return ["gone"]
        return [f"{found.st_ino:x}"[-16:], f"{found.st_size:x}", f"{found.st_mtime_ns:x}"]
