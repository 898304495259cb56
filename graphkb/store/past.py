"""A caller's view of the store as it stood at an earlier time."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from graphkb.model import keys
from graphkb.model.keys import Stub
from graphkb.model.rows import Link, Node
from graphkb.store.graph.engine import Record
from graphkb.store.graph.queries import Query
from graphkb.store.view import View


class Past(View):
    """Answers every query from the graph of its time, and resolves names as they were then.

    It cannot search, since the index knows only the present.
    """

    is_past = True

    def __init__(self, present: View, as_of: int) -> None:
        position = min(present.journal.position_at(as_of), present.position)
        super().__init__(present.components, present.caller, position, as_of, present.folder)

    def unchecked_row(self, row_id: str) -> Node | Link | None:
        return self.journal.latest(row_id, self.position)

    def entry(self, node_id: str) -> Stub | None:
        node = self.node(node_id)
        return Stub.of(node) if node else None

    def near(self, name: str, *, spaces: list[int] | None = None) -> list[Stub]:
        return []

    def _answer(self, query: Query, parameters: Mapping[str, Any]) -> list[Record]:
        return self.components.past_graphs.ask(query, parameters, self.position)

    def _entries(self, key: str) -> list[Stub]:
        return self._named.get(key, [])

    @cached_property
    def _named(self) -> dict[str, list[Stub]]:
        named = defaultdict(list)
        for _, row in self.journal.changes(0, self.position):
            if isinstance(row, Node) and row.is_live(self.now):
                for key in (*keys.naming(row), *map(keys.by_alias, row.aliases)):
                    named[key].append(Stub.of(row))
        return named
