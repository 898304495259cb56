"""A transaction in which the log's commits are written as they came, and then whatever they call for here."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from graphkb.model import bookkeeping, keys
from graphkb.model.access import Caller
from graphkb.model.rows import Link, Node
from graphkb.store.bucket.bucket import BadLog
from graphkb.store.bucket.cursor import Cursor
from graphkb.store.bucket.segment import Sent
from graphkb.store.journal.journal import Append, Change
from graphkb.store.store import Store
from graphkb.store.transaction import Transaction

# The log holds every owner's rows, whoever starts the transfer.
CALLER = Caller(bookkeeping.HOME.project, author="sync", every_owner=True, every_project=True)


class Arrival(Transaction):
    def __init__(self, store: Store, append: Append, position: int) -> None:
        super().__init__(store.components, CALLER, position, None, "sync")  # rows are merged unmasked, as they are
        self.versions: dict[str, list[Node | Link]] = {}  # those that arrived, oldest first
        self._append = append
        self._end = self.position

    def receive(self, commits: Sequence[Sent]) -> None:
        """Append the log's commits, dated now, since the journal's past is looked up by time. Rows keep their times."""
        held: dict[str, Node | Link | None] = {}
        for sent in commits:
            taken: list[Node | Link] = []
            for row in sent.rows:
                current = held[row.id] if row.id in held else self.journal.latest(row.id)
                hides = isinstance(row, Node) and row.is_placeholder and current and not current.is_placeholder
                if not (hides or row.id in bookkeeping.LOCAL):
                    held[row.id] = row = self._placed(replace(row, version=row.version_after(current)), current)
                    self.versions.setdefault(row.id, []).append(row)
                    taken.append(row)
            if taken:
                self._append(sent.commit._replace(time=self.now), taken)
        for row_id, versions in self.versions.items():
            self.changes[row_id] = Change(versions[-1], versions[-1])
        for row in (row for versions in self.versions.values() for row in versions):
            self._known.setdefault(row.space.key, row.space)
            if not all(map(self.unchecked_row, (row.source, row.target) if isinstance(row, Link) else row.about)):
                raise BadLog(
                    f"{row.id} was not taken in, as it refers to a node that the bucket lacks. "
                    "Set a new sync_prefix on every machine: each then sends all that it has."
                )
        self.spaces = self.spaces_of(self.caller)

    def make_findable(self) -> None:
        """Let lookups see what has arrived, which is needless when nothing has to be merged."""
        for row_id, versions in self.versions.items():
            for key in keys.of(versions[-1]):
                self._keyed[key].add(row_id)

    def finish(self, cursor: Cursor) -> Cursor:
        """Append the new cursor and return it. What was put here follows it, and so goes with the next push."""
        self._end += 1
        cursor = cursor.passing(self.position, self._end)
        self._append(bookkeeping.commit(self.now, CALLER.author, "sync"), [cursor.as_row()])
        if own := [self._placed(after, before) for before, after in self.changes.values() if after is not before]:
            self._append(bookkeeping.commit(self.now, CALLER.author, "merge"), own)
        return cursor

    def _placed(self, row: Node | Link, current: Node | Link | None) -> Node | Link:
        self._end += 1
        return replace(row, position=current.position if current and not current.is_placeholder else self._end)


@contextmanager
def arriving(store: Store) -> Iterator[Arrival]:
    with store.appending() as (append, position):
        yield Arrival(store, append, position)
