"""A team's journal in PostgreSQL: its tables, and the lock that orders all writers."""

import json
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from graphkb.errors import StorageError
from graphkb.model.rows import Commit
from graphkb.store.journal import erasing, journal
from graphkb.store.journal.postgres import Connection, Postgres, Unreachable, statements
from graphkb.store.journal.records import BATCH_BYTES, RANDOM_DIGITS, Mark, Stored, StoredCommit, batches

STALL_SECONDS = 15.0  # PostgreSQL ends a writer that holds the lock and is silent for so long
QUEUE_SECONDS = 18.0  # for getting the lock, which outlasts a holder that has stalled
SETTLE_SECONDS = 15.0  # for finding out what became of a commit whose reply was lost
WRITE_SECONDS = 26.0  # from joining the queue; what is left of this shortens the settling

_SORTED_BYTES = 2_000  # at most, for a change: PostgreSQL keeps longer values apart

_SQL = statements(__file__)


class Diverged(StorageError):
    """The journal does not hold a mark that it once held: it was restored, or it is another."""


class Writer:
    """The holder of the lock. What it adds is saved when `SharedJournal.writing` ends.

    Statements go as whole messages with their values in them. So a commit is one round trip, and a client that
    stalls at any point, even halfway through sending, counts as idle and loses the lock.
    """

    def __init__(self, connection: Connection, head: Mark) -> None:
        self.head = self.began_at = head
        self._connection = connection
        self._statements: list[bytes] = []
        self._changes: list[bytes] = []
        self._commits: list[bytes] = []
        self._size = 0
        self._sent_at = time.monotonic()

    def add(self, record: StoredCommit) -> None:
        for change in record.changes:
            if self._size >= BATCH_BYTES:
                self.send()
            self._changes.append(self._values(*change))
            self._size += len(change.row)
        # As bytes, because PostgreSQL's text has no NUL, and the database may have any encoding.
        self._commits.append(self._values(*record.mark, json.dumps(record.commit, ensure_ascii=False).encode()))
        self.head = record.mark

    def alter(self, record: StoredCommit) -> None:
        """Put a commit's details, and those of its changes that are given, over the stored ones."""
        details = self._connection.literal(json.dumps(record.commit, ensure_ascii=False).encode())
        query = b"UPDATE graphkb_commits SET details = %s, stamp = %s WHERE position = %d"
        self._statements.append(query % (details, self._connection.literal(record.mark.stamp), record.mark.position))
        for change in record.changes:
            query = b"UPDATE graphkb_changes SET checksum = %d, data = %s WHERE position = %d"
            self._statements.append(query % (change.checksum, self._connection.literal(change.row), change.position))
        self.send()

    def restamp(self, position: int) -> None:
        self._allow_for_every_row()
        stamp = b"left(md5(random()::text || stamp), %d) || substr(stamp, %d)" % (RANDOM_DIGITS, RANDOM_DIGITS + 1)
        self._statements.append(b"UPDATE graphkb_commits SET stamp = %s WHERE position >= %d" % (stamp, position))

    def clear(self) -> None:
        self._allow_for_every_row()
        self._statements.append(b"DELETE FROM graphkb_changes; DELETE FROM graphkb_commits")
        self.head = Mark()

    def mark_format(self) -> None:
        self._statements.append(b"UPDATE graphkb_journal SET format = %d" % journal.FORMAT)

    def keep_alive(self) -> None:
        """Show the server that the writer has not stalled. Long work under the lock must call this as it goes."""
        if time.monotonic() - self._sent_at > STALL_SECONDS / 6:
            self.send(b"SELECT 1")

    def send(self, *last: bytes) -> None:
        tables = ((b"graphkb_changes", self._changes), (b"graphkb_commits", self._commits))
        inserts = [b"INSERT INTO %s VALUES %s" % (table, b",".join(values)) for table, values in tables if values]
        patience = self._connection.patience
        self._connection.allow_for(self._size)
        self._connection.execute(b";".join([*self._statements, *inserts, *last]))
        self._connection.patience = patience
        self._statements, self._changes, self._commits, self._size = [], [], [], 0
        self._sent_at = time.monotonic()

    def _allow_for_every_row(self) -> None:
        self._connection.allow_for(self._connection.execute(erasing.SQL["size"]).fetchall()[0][0])

    def _values(self, *values: object) -> bytes:
        return b"(%s)" % b",".join(self._connection.literal(each) for each in values)


class SharedJournal:
    def __init__(self, url: str) -> None:
        self._database = Postgres(url)
        self.name, self.identity = self._database.name, self._database.identity
        self._writers: dict[int, threading.Lock] = {}  # by process, as a fork may inherit one that is held

    def exists(self) -> bool:
        return bool(self._database.run(lambda connection: connection.ask(_SQL["exists"])))

    def create(self) -> None:
        """Create the journal's tables, unless they are there."""
        schema = _SQL["schema"].format(format=journal.FORMAT)

        def work(connection: Connection) -> None:
            is_there = _lock(connection, key="0", then=_SQL["exists"])
            connection.execute("COMMIT" if is_there else f"{schema}; {erasing.SQL['no_statistics']}; COMMIT")

        self._database.run(work, time.monotonic() + QUEUE_SECONDS)

    def head(self) -> Mark:
        return self._mark(self._database.run(lambda connection: connection.ask(_SQL["head"])))

    def read(
        self,
        after: Mark,
        take: Callable[[Iterable[StoredCommit]], object],
        *,
        checked: bool = True,
        head: Mark | None = None,
        deadline: float | None = None,
    ) -> None:
        """Hand over the commits after a mark as they arrive. After a broken connection it may begin again."""
        changes = max((head or self.head()).position - after.position, 0)

        def work(connection: Connection) -> None:
            connection.allow_for(changes * _SORTED_BYTES)
            with closing(connection.stream(_SQL["records_from"], {"at": after.position})) as stream:
                records = self._records(after, stream)
                take(map(self._checked, records) if checked else records)

        self._database.run(work, deadline)

    def copy_to(self, path: Path, *, checked: bool = True, meanwhile: Callable[[], None] = lambda: None) -> None:
        """Copy every commit into a new journal file."""

        def take(records: Iterable[StoredCommit]) -> None:
            for batch in batches(records):
                copy.extend(batch)
                meanwhile()

        with closing(journal.Journal(path, create=True)) as copy:
            self.read(Mark(), take, checked=checked)

    @contextmanager
    def writing(self) -> Iterator[Writer]:
        """Hold the lock that orders all writers. What is added is on the server's disk when the block ends."""
        began, queue = time.monotonic(), self._writers.setdefault(os.getpid(), threading.Lock())
        if not queue.acquire(timeout=QUEUE_SECONDS):  # so a process waits with one connection only
            raise self._database.busy()
        in_doubt = None
        try:
            with self._database.lend(_lock, began + QUEUE_SECONDS) as (connection, found):
                waited = time.monotonic() - began
                writer = Writer(connection, self._mark(found))
                if found[0][0] < journal.FORMAT:
                    writer.mark_format()
                yield writer
                in_doubt = writer.head if writer.head != writer.began_at else None
                deadline = time.monotonic() + WRITE_SECONDS - waited
                writer.send(b"COMMIT")
        except Unreachable as error:
            if not (in_doubt and self._was_saved(in_doubt, deadline)):
                raise Unreachable(f"The write was not saved. {error}") from None
        finally:
            queue.release()

    def erase_old_rows(self) -> None:
        """Leave nothing of what was overwritten in the tables' files, or raise an error that says what holds it."""
        erasing.erase(self._database)

    def close(self) -> None:
        self._database.close()

    def _was_saved(self, mark: Mark, deadline: float) -> bool:
        """Find out whether a commit in doubt was saved. Once the lock can be had again, its transaction has ended."""
        query = f"SELECT 1 FROM graphkb_commits WHERE position = {mark.position} AND stamp = '{mark.stamp}'"
        deadline = min(deadline, time.monotonic() + SETTLE_SECONDS)
        while True:
            with suppress(StorageError):
                return bool(self._database.run(lambda connection: _lock(connection, then=query), deadline))
            if time.monotonic() > deadline:
                break
            time.sleep(0.1)
        raise Unreachable(
            f"The connection to the journal at {self.name} was lost while committing, so the write may or may not be "
            "saved. When PostgreSQL is back, look before you repeat it; repeating remember with its `key` is safe."
        ) from None

    def _mark(self, found: list[Any]) -> Mark:
        if not found:
            raise self._damaged("its format is not recorded")
        version, position, stamp = found[0]
        journal.refuse_if_newer(version, self.name)
        return Mark(position, stamp) if position else Mark()

    def _records(self, previous: Mark, found: Iterator[Any]) -> Iterator[StoredCommit]:
        if previous.position and not ((first := next(found, None)) and Mark(first[0], first[4]) == previous):
            raise Diverged(f"the journal at {self.name} no longer holds its change {previous.position}")
        changes = []
        for position, row_id, checksum, data, stamp, details in found:
            if row_id is not None:
                changes.append(Stored(position, row_id, checksum, data))
            if stamp is not None:
                try:
                    commit = Commit(*json.loads(details))
                except (ValueError, TypeError):
                    raise self._damaged(f"commit {position} is unreadable") from None
                yield StoredCommit(previous, mark := Mark(position, stamp), commit, changes)
                previous, changes = mark, []
        if changes:
            raise self._damaged(f"change {changes[0].position} belongs to no commit")

    def _checked(self, record: StoredCommit) -> StoredCommit:
        if fault := record.fault():
            raise self._damaged(fault)
        return record

    def _damaged(self, cause: str) -> StorageError:
        return StorageError(f"The journal at {self.name} is damaged ({cause}). Restore it from a backup.")


def _lock(
    connection: Connection, *, key: str = "'graphkb_commits'::regclass::oid::int", then: str = _SQL["head"]
) -> list[Any]:
    """Begin a transaction that holds the lock, and return the rows of `then`, all in one round trip."""
    stall = int(STALL_SECONDS * 1000)
    return connection.ask(_SQL["lock"].format(stall=stall, application=journal.APPLICATION_ID, key=key, then=then))
