"""The two sides of a merge: what has arrived, and what this store has not sent."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from graphkb.model import keys, merging
from graphkb.model.rows import Commit, Link, Node
from graphkb.store.bucket.cursor import Cursor
from graphkb.store.bucket.segment import Sent
from graphkb.sync.arrival import Arrival


class Sides:
    def __init__(self, arrival: Arrival, cursor: Cursor, pending: Sequence[Sent]) -> None:
        self.arrival = arrival
        self.history: dict[str, list[tuple[Commit, Node | Link]]] = {}  # of our side
        self.ours: dict[str, Node | Link] = {}  # each row as our side would have it
        self.merged: dict[str, merging.Merged[Node | Link]] = {}
        self.epochs: dict[tuple[str, ...], tuple[int, int]] = {}  # by topics, a run that is known to be taken
        self._cursor = cursor
        self._bases: dict[str, Node | Link | None] = {}
        for sent in pending:
            for row in sent.rows:
                self.history.setdefault(row.id, []).append((sent.commit, row))
                self.ours[row.id] = row
        self._highest = Counter[str]()
        for versions in arrival.versions.values():
            for scheme, number in filter(None, map(keys.as_numbered, versions[-1].aliases)):
                self._highest[scheme] = max(self._highest[scheme], number)

    def base(self, row_id: str) -> Node | Link | None:
        """Return the row as both sides last had it from the log."""
        if row_id not in self._bases:
            self._bases[row_id] = self._cursor.shared(self.arrival.journal, row_id)
        return self._bases[row_id]

    def is_new(self, row_id: str) -> bool:
        return not (base := self.base(row_id)) or base.is_placeholder

    def theirs(self, row_id: str) -> Node | Link | None:
        return versions[-1] if (versions := self.arrival.versions.get(row_id)) else None

    def own_versions(self, row_id: str) -> list[Node | Link]:
        return [row for _, row in self.history.get(row_id, ())]

    def last_author(self, row_id: str) -> str:
        authors = [commit.author for commit, _ in self.history.get(row_id, ()) if commit.action != "merge"]
        return authors[-1] if authors else self.ours[row_id].author

    def was_unaware(self, side: Mapping[str, object], entity_id: str) -> bool:
        """Tell whether an entity was still live on one side."""
        own = self.ours.get(entity_id) if side is self.ours else self.theirs(entity_id)
        return (entity := own or self.base(entity_id)) is not None and entity.state == "live"

    def next_number(self, scheme: str) -> int:
        return self.arrival.next_number(scheme, above=self._highest[scheme])

    def common(self, row_id: str) -> Node | Link | None:
        """Return the last state that both sides reached by themselves, as two imports of one file do."""
        for theirs in reversed(self.arrival.versions.get(row_id, ())):
            for commit, own in reversed(self.history.get(row_id, ())):
                if not own.is_placeholder and merging.alike(own, theirs):
                    is_imported = commit.action == "import" and self.ours[row_id].state == "live"
                    if own.state != "live" or own.updated_at == theirs.updated_at or is_imported:
                        return replace(theirs, aliases=())
                    # Each side made it, so neither's deletion covers the other's.
                    return replace(theirs, aliases=(), state=base.state if (base := self.base(row_id)) else "missing")
        return None

    def merge(self, row_id: str) -> None:
        """Merge a row and stage it. This may be done again, after our side of it has been changed."""
        row = self.ours[row_id]
        if theirs := self.theirs(row_id):
            self.merged[row_id] = merging.merge(self.common(row_id) or self.base(row_id), row, theirs)
            if merging.same(row := self.merged[row_id].row, theirs):
                row = theirs
        if row != self.arrival.unchecked_row(row_id):
            self.arrival.put(row, on_behalf=True)
