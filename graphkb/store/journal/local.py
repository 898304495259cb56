"""The journal in a store's own folder, watched for damage that SQLite would pass over or write over.

SQLite takes a damaged write-ahead log for a shorter one, and silently drops the commits after the damage. So the cache
notes how far the journal has come, and a journal that falls short of that is damaged.
"""

from pathlib import Path
from sqlite3 import Connection

from graphkb.errors import StorageError
from graphkb.model import bookkeeping
from graphkb.store.disk import state_file
from graphkb.store.disk.cache import Cache, size_of
from graphkb.store.disk.sqlite import log_of
from graphkb.store.journal.journal import Journal
from graphkb.store.journal.records import Mark

CHECKED_BYTES = 8 << 20  # a journal up to this size is read through before its first use


class JournalDamaged(StorageError):
    """The journal is damaged, and this process writes nothing more to it."""


class LocalJournal(Journal):
    def __init__(self, path: Path, cache: Cache, *, create: bool = False, shown_as: Path | None = None) -> None:
        self._note = cache.head
        self._shown_as = shown_as or path
        self._damage = ""
        self._is_open = self._is_checked = False
        self._vouched: Mark | None = None
        self._first = ""  # the first stamp, which tells this journal from another that is put in its place
        if size_of([log_of(path)]) and not size_of([path]):  # SQLite would delete the log
            raise self._damaged("it is empty or gone, and its -wal file is not")
        super().__init__(path, create=create)
        self.name = str(self._shown_as)
        try:
            self._refuse_if_mixed()
            self._refuse_if_short(None)
        except BaseException:
            self.close()
            raise
        self._is_open = True

    def check_once(self) -> None:
        """Check a small journal at its first use. Rows have checksums, but the tree that finds them has none."""
        if not self._is_checked:
            if size_of([self.path]) <= CHECKED_BYTES:
                self._check_quickly()
            self._is_checked = True

    def refuse_if_replaced(self) -> None:
        self._file.refuse_if_replaced()

    def require_continuation_of(self, seen: Mark) -> None:
        """Refuse to go on with an older state, or another journal, than the one in which a mark was seen."""
        if not self.has(seen) and self.position_of(bookkeeping.LAST_REWRITE) <= seen.position:  # a purge restamps
            raise self._file.replaced()

    def acknowledged(self) -> int | None:
        """Return the position of the last write that any process has had acknowledged, if that is noted."""
        noted = state_file.read(self._note)
        return int(noted[0]) if noted and self._first in (noted[1], "") else None

    def vouch(self, reached: Mark) -> None:
        """Note how far the journal has come, unless it has been further."""
        if reached != self._vouched:
            # Without a first stamp, the first commit came just now, and is not ours.
            if reached.position > self._refuse_if_short(reached) and self._first:
                state_file.write(self._note, reached.position, self._first)
            self._vouched = reached

    def written(self, mark: Mark) -> None:
        """Note how far a commit has brought the journal. Its writer has just vouched for what came before."""
        if not self._first:
            self.vouch(mark)
        elif mark.position > (self.acknowledged() or 0):
            state_file.write(self._note, mark.position, self._first)
            self._vouched = mark

    def _refuse_if_mixed(self) -> None:
        if self._file.has_foreign_log():
            raise JournalDamaged(
                f"The journal {self.path} was replaced, and {self._file.log.name} still holds later changes of the one "
                "before. Stop the store's servers. To use the new journal, move that file and the folder cache away. "
                f"If only another program has checkpointed the journal, delete {self._file.note.name}."
            )

    def _refuse_if_short(self, reached: Mark | None) -> int:
        """Refuse a journal that has lost acknowledged commits. Return how far it is known to have come."""
        self._first = (self.mark_from(1) or Mark()).stamp
        known = self.acknowledged() or 0  # before the head, or another process could seem to be ahead
        if (not reached or reached.position < known) and (head := self.head().position) < known:
            raise self._damaged(
                f"it has lost its last {known - head:,} of {known:,} changes; "
                f"if you put an older copy there on purpose, delete {self._note}"
            )
        return known

    def probe(self) -> None:
        self._refuse_if_damaged()
        super().probe()

    def close(self) -> None:
        self._database.keeps_log = bool(self._damage) or not self._is_open
        super().close()

    def _check_quickly(self) -> None:
        with self._database.read() as connection:
            self._check_file(connection)
            for stored in connection.execute("SELECT position, checksum, row FROM changes"):
                self._checked(*stored)

    def _require_writable(self, connection: Connection) -> None:
        self._refuse_if_damaged()
        super()._require_writable(connection)

    def _refuse_if_damaged(self) -> None:
        if self._damage:
            raise self._damaged(self._damage)

    def _damaged(self, cause: str) -> StorageError:
        if self._is_open:
            self._file.refuse_if_replaced()  # which looks like damage
        self._damage = cause
        return JournalDamaged(
            f"The journal {self._shown_as} is damaged ({cause}). graphkb will not overwrite it. "
            "For the ways to recover, run: graphkb doctor"
        )
