"""The live rows of some spaces at one point in the journal, kept as lines that are ready to be bulk-loaded."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from graphkb.model.rows import Link, Node
from graphkb.model.times import NEVER
from graphkb.store.graph import bulk
from graphkb.store.journal.journal import Journal
from graphkb.store.user_cypher import public_tables


class Line(NamedTuple):
    """A node, or an edge, which has ends."""

    table: bulk.Table
    data: bytes
    row_id: str  # for an ABOUT edge, the memory's
    ends: tuple[str, ...] = ()


class Difference(NamedTuple):
    old: Line | None
    new: Line | None


class PublicRows:
    """The shown rows, and also expired nodes and broken edges, which may return without a change to them."""

    def __init__(self, journal: Journal, spaces: Collection[int]) -> None:
        self.position = 0
        self._journal = journal
        self._spaces = frozenset(spaces)
        self._nodes: dict[str, Line] = {}
        self._edges: dict[str, Line] = {}
        self._shown: dict[str, Line] = {}
        self._expiries: dict[str, int] = {}
        self._expired: set[str] = set()

    def move(self, position: int, now: int) -> list[Difference]:
        """Go forward or back to a position. Return how that changes what is shown, nodes before edges."""
        from_nothing = not self._edges  # then every edge is among the changes
        nodes: list[str] = []
        edges: list[str] = []
        for old, new in self._changes(position):
            for row, change in ((old, self._remove), (new, self._add)):
                if row and row.state == "live" and row.space.key in self._spaces:
                    change(row)
                    nodes += [row.id] if isinstance(row, Node) else []
                    edges += _edge_keys(row)
        expired = {node_id for node_id, expiry in self._expiries.items() if expiry <= now}
        nodes += sorted(expired ^ self._expired)
        self.position, self._expired = position, expired
        found = [each for key in nodes if (each := self._show(key, None if key in expired else self._nodes.get(key)))]
        came_or_went = {line.row_id for old, new in found if not (old and new) and (line := old or new)}
        if came_or_went and not from_nothing:
            edges += [key for key, edge in self._edges.items() if not came_or_went.isdisjoint(edge.ends)]
        return found + [each for key in edges if (each := self._show(key, self._joined(key)))]

    def lines(self) -> Iterator[bulk.Line]:
        return ((line.table, line.data) for line in self._shown.values())

    def __len__(self) -> int:
        return len(self._shown)

    def _changes(self, position: int) -> Iterator[tuple[Node | Link | None, Node | Link | None]]:
        if position > self.position:
            yield from self._journal.changes(self.position, position)
        elif position < self.position:
            yield from ((after, before) for before, after in self._journal.changes(position, self.position))

    def _show(self, key: str, new: Line | None) -> Difference | None:
        old = self._shown.get(key)
        if new:
            self._shown[key] = new
        elif old:
            del self._shown[key]
        return None if old == new else Difference(old, new)

    def _joined(self, key: str) -> Line | None:
        """Return the edge, if both of its ends are shown."""
        edge = self._edges.get(key)
        return edge if edge and edge.ends[0] in self._shown and edge.ends[1] in self._shown else None

    def _add(self, row: Node | Link) -> None:
        if isinstance(row, Link):
            line = bulk.edge_line("LINK", public_tables.link_record(row))
            self._edges[row.id] = Line(*line, row.id, (row.source, row.target))
            return
        self._nodes[row.id] = Line(*bulk.node_line(public_tables.node_record(row)), row.id)
        if row.live_until != NEVER:
            self._expiries[row.id] = row.live_until
        for key, entity_id in zip(_edge_keys(row), row.about, strict=True):
            ends = (row.id, entity_id)
            self._edges[key] = Line(*bulk.edge_line("ABOUT", public_tables.about_record(*ends)), row.id, ends)

    def _remove(self, row: Node | Link) -> None:
        self._nodes.pop(row.id, None)
        self._expiries.pop(row.id, None)
        for key in _edge_keys(row):
            self._edges.pop(key, None)


def _edge_keys(row: Node | Link) -> list[str]:
    return [row.id] if isinstance(row, Link) else [row.id + entity_id for entity_id in row.about]
