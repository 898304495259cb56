"""How far a journal has followed a log, and which of its commits the log lacks. It is kept in the journal itself.

Nothing here names a machine, so a copy of a store is simply another store that has come equally far.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Self

from graphkb.model import bookkeeping
from graphkb.model.rows import Link, Node
from graphkb.store.bucket import segment as segments
from graphkb.store.bucket.segment import Sent
from graphkb.store.journal.journal import END, Journal


@dataclass(frozen=True)
class Cursor:
    log: str = ""
    number: int = 0  # of the last segment that the journal holds
    segment: str = ""  # that one's id
    # Each run of unsent changes, as the positions before and at its end. The last run is still open.
    unsent: tuple[tuple[int, int], ...] = ((0, END),)
    restore: str = ""  # names a restore of a team's journal, until the journal is next synced

    @classmethod
    def of(cls, journal: Journal, until: int = END) -> Self:
        if not (row := journal.latest(bookkeeping.SYNC_CURSOR, until)):
            return cls()
        return cls(**{**row.extra, "unsent": tuple(map(tuple, row.extra["unsent"]))})

    def as_row(self) -> Node:
        return bookkeeping.blank(bookkeeping.SYNC_CURSOR, asdict(self))

    def sent(self, position: int) -> Self:
        """Return the cursor once the log has everything up to a position."""
        return replace(self, unsent=tuple((max(start, position), end) for start, end in self.unsent if end > position))

    def passing(self, head: int, position: int) -> Self:
        """Return the cursor once the changes between the journal's head and a position have come from the log."""
        closed = [(start, min(end, head)) for start, end in self.unsent if start < head]
        return replace(self, unsent=(*closed, (position, END)))

    def pending(self, journal: Journal, head: int) -> Iterator[Sent]:
        """Yield the unsent commits, oldest first."""
        for start, end in self.unsent:
            for record in journal.records(min(end, head), after=start):
                changes = [each for each in record.changes if each.id not in bookkeeping.LOCAL]
                if changes:
                    yield Sent(record.mark, record.commit, journal.decoded(changes))

    def is_unsent(self, position: int) -> bool:
        return any(start < position <= end for start, end in self.unsent)

    def shared(self, journal: Journal, row_id: str) -> Node | Link | None:
        """Return the row as the log has it."""
        return journal.latest(row_id, self._shared_position(journal, row_id))

    def pieces(self, journal: Journal, outgoing: list[Sent]) -> list[list[Sent]]:
        """Cut a push into the contents of its segments, after any of which it may be interrupted."""
        if self._is_on_top:
            return segments.cut(outgoing, segments.USUAL_BYTES)
        if len(whole := segments.cut(outgoing, segments.MERGED_BYTES)) == 1:
            return whole
        # A version that was made before the log's own arrived would undo that one, until their merge followed.
        trimmed = (
            sent._replace(rows=[row for row in sent.rows if self._shared_position(journal, row.id) < sent.origin[0]])
            for sent in outgoing
        )
        return segments.cut((sent for sent in trimmed if sent.rows), segments.MERGED_BYTES)

    def outgoing(self, journal: Journal, head: int) -> list[Sent]:
        """Return the commits to push: the unsent ones, without the rows in which the log's state has prevailed."""
        pending = list(self.pending(journal, head))
        if self._is_on_top:
            return pending
        named = {row.id for sent in pending for row in sent.rows}
        own = {row_id for row_id in named if self.is_unsent(journal.position_of(row_id, head))}
        trimmed = (sent._replace(rows=[row for row in sent.rows if row.id in own]) for sent in pending)
        return [sent for sent in trimmed if sent.rows]

    @property
    def _is_on_top(self) -> bool:
        """Whether nothing has arrived since the first unsent change."""
        return len(self.unsent) == 1 and self.unsent[0][1] == END

    def _shared_position(self, journal: Journal, row_id: str) -> int:
        position = journal.position_of(row_id)
        while self.is_unsent(position):
            position = journal.position_of(row_id, position - 1)
        return position
