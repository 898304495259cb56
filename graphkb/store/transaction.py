"""The rows that one call changes. Lookups see them before they are committed; Cypher does not."""

from collections import defaultdict
from dataclasses import replace
from typing import TypeVar

from graphkb.model import ids, keys
from graphkb.model.access import Caller
from graphkb.model.keys import Entry
from graphkb.model.rows import Link, Node
from graphkb.store import lookups
from graphkb.store.graph import Graph
from graphkb.store.index import Index
from graphkb.store.journal import Change, Journal
from graphkb.store.view import View

R = TypeVar("R", bound=Node | Link)


class Transaction(View):
    def __init__(self, journal: Journal, index: Index, graph: Graph, caller: Caller, position: int) -> None:
        super().__init__(journal, index, graph, caller, position)
        self.changes: dict[str, Change] = {}
        self._keyed: defaultdict[str, set[str]] = defaultdict(set)

    def new_id(self, kind: ids.Kind) -> str:
        while self.stored(row_id := ids.fresh(kind)):
            pass
        return row_id

    def put(self, row: R) -> R:
        """Stages a row's new state, and returns it as it will be stored. An unchanged row gets no new version."""
        staged = self.changes.get(row.id)
        before = staged.before if staged else self.journal.latest(row.id)
        if before and before.version:
            row = replace(row, author=before.author, created_at=before.created_at, position=before.position)
            if not staged and replace(row, version=before.version, updated_at=before.updated_at) == before:
                return replace(row, version=before.version, updated_at=before.updated_at)
        else:
            row = replace(
                row,
                author=row.author or self.caller.author,
                created_at=self.now if row.created_at is None else row.created_at,
                position=staged.after.position if staged else self.position + len(self.changes) + 1,
            )
        version = 0 if row.state == "missing" else (before.version if before else 0) + 1
        row = replace(row, version=version, updated_at=self.now)
        for key in keys.of(staged.after if staged else None):
            self._keyed[key].discard(row.id)
        for key in keys.of(row):
            self._keyed[key].add(row.id)
        self.changes[row.id] = Change(before, row)
        return row

    def changed_rows(self) -> list[Node | Link]:
        return [change.after for change in self.changes.values()]

    def stored(self, row_id: str) -> Node | Link | None:
        return self.changes[row_id].after if row_id in self.changes else super().stored(row_id)

    def entry(self, node_id: str) -> Entry | None:
        if node_id not in self.changes:
            return super().entry(node_id)
        node = self.node(node_id)
        return Entry.of(node) if node else None

    def links(self, key: str) -> list[Link]:
        """The links under a key, whoever may see them: for bookkeeping, never for a reply."""
        found = {each for each in self.index.read(lookups.ids, key) if each not in self.changes} | self._keyed[key]
        return [link for link_id in sorted(found) if isinstance(link := self.stored(link_id), Link)]

    def _entries(self, key: str) -> list[Entry]:
        staged = [self.changes[row_id].after for row_id in sorted(self._keyed[key])]
        committed = [each for each in super()._entries(key) if each.id not in self.changes]
        return committed + [Entry.of(row) for row in staged if isinstance(row, Node)]
