"""The live rows of some spaces at one point in the journal, kept as lines that are ready to be bulk-loaded.

A record's columns are in the order of `cypher/public.cypher`.
"""

import re
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from graphkb.model.ids import LABELS
from graphkb.model.rows import Link, Node
from graphkb.model.times import NEVER
from graphkb.store.graph import bulk, queries
from graphkb.store.graph.engine import Record
from graphkb.store.journal.journal import Journal

SCHEMA = ("create_public_node_table", "create_public_about_table", "create_public_link_table")
_EPOCH = datetime(1970, 1, 1)  # the engine's timestamps have no zone
_COLUMN = re.compile(r"\b([a-z_]+) ([A-Z][A-Z0-9]+(?:\[\])?)")


class Line(NamedTuple):
    """A node, or an edge, which has ends."""

    table: bulk.Table
    data: bytes
    row_id: str  # for an ABOUT edge, the memory's
    ends: tuple[str, ...] = ()


Difference = tuple[Line | None, Line | None]  # what was shown, and what is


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
        return None if old == new else (old, new)

    def _joined(self, key: str) -> Line | None:
        """Return the edge, if both of its ends are shown."""
        edge = self._edges.get(key)
        return edge if edge and edge.ends[0] in self._shown and edge.ends[1] in self._shown else None

    def _add(self, row: Node | Link) -> None:
        if isinstance(row, Link):
            line = bulk.edge_line("LINK", link_record(row))
            self._edges[row.id] = Line(*line, row.id, (row.source, row.target))
            return
        self._nodes[row.id] = Line(*bulk.node_line(node_record(row)), row.id)
        if row.live_until != NEVER:
            self._expiries[row.id] = row.live_until
        for key, entity_id in zip(_edge_keys(row), row.about, strict=True):
            ends = (row.id, entity_id)
            self._edges[key] = Line(*bulk.edge_line("ABOUT", about_record(*ends)), row.id, ends)

    def _remove(self, row: Node | Link) -> None:
        self._nodes.pop(row.id, None)
        self._expiries.pop(row.id, None)
        for key in _edge_keys(row):
            self._edges.pop(key, None)


def _edge_keys(row: Node | Link) -> list[str]:
    return [row.id] if isinstance(row, Link) else [row.id + entity_id for entity_id in row.about]


def schema() -> str:
    """Describe the tables in one line, for an error message."""
    return (
        f"Nodes: {', '.join(LABELS)}, each {{{_columns('create_public_node_table')}}}. "
        f"Edges: (Memory)-[:ABOUT]->(Entity), "
        f"()-[:LINK {{{_columns('create_public_link_table')}}}]->()."
    )


def node_record(node: Node) -> Record:
    return {
        "id": node.id,
        "title": node.label,
        "name": (node.title or None) if node.kind == "entity" else None,
        "text": node.text,
        "type": node.type or None,
        "status": node.status or None,
        "tags": "\t".join(node.tags),
        "session": node.session or None,
        "importance": None if node.importance is None else float(node.importance),
        "layer": node.layer or None,
        "path": node.path or None,
        "front_matter": node.front_matter or None,
        "project": node.space.project,
        "author": node.author,
        "version": node.version,
        "created_at": _timestamp(node.created_at),
        "updated_at": _timestamp(node.updated_at),
        "expires_at": _timestamp(node.expires_at),
    }


def about_record(memory_id: str, entity_id: str) -> Record:
    return {"source": memory_id, "target": entity_id}


def link_record(link: Link) -> Record:
    own = {"id": link.id, "type": link.type, "author": link.author, "created_at": _timestamp(link.created_at)}
    return {"source": link.source, "target": link.target} | own


def _timestamp(moment: int | None) -> datetime | None:
    return None if moment is None else _EPOCH + timedelta(microseconds=moment)


def _columns(query: str) -> str:
    found = _COLUMN.findall(queries.catalogue()[query].text)
    return ", ".join(name if kind == "STRING" else f"{name} {kind}" for name, kind in found)
