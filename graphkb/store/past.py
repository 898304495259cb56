"""The live graph that a caller sees, now or at another time, read straight from the journal."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from graphkb.model import keys
from graphkb.model.rows import Link, Node
from graphkb.store.graph.engine import Record
from graphkb.store.view import View


def point(view: View, as_of: int | None = None) -> tuple[int, int]:
    """The journal's position at a time, and the time by which expiry is judged there."""
    if as_of is None:
        return view.position, view.now
    return min(view.journal.position_at(as_of), view.position), as_of


def rows(view: View, as_of: int | None = None) -> Iterator[Node | Link]:
    """Entities, then the other nodes, then links. A link's ends and a memory's `about` are among the nodes."""
    position, now = point(view, as_of)
    spaces, seen = set(view.spaces), set()
    for _, row in view.journal.changes(0, position):
        if row.space.key not in spaces or not row.is_live(now):
            continue
        if isinstance(row, Node):
            seen.add(row.id)
            about = tuple(entity_id for entity_id in row.about if entity_id in seen)
            yield row if about == row.about else replace(row, about=about)
        elif row.source in seen and row.target in seen:
            yield row


class Past(View):
    """A view of an earlier time. Names resolve as they did then.

    The graph and the index know only the present, so it answers just the queries that list the whole graph, which are
    all that pictures and networks need.
    """

    def __init__(self, present: View, as_of: int) -> None:
        vars(self).update(vars(present))
        self.position, self.now = point(present, as_of)

    def ask(self, name: str, /, *words: str, **parameters: Any) -> list[Record]:
        match name:
            case "all_nodes" | "all_node_details":
                return [_record(node) for node in self._live.values()]
            case "picture_nodes":
                return [_record(self._live[key], parameters["width"]) for key in parameters["ids"] if key in self._live]
            case "all_edges":
                return list(self._edges())
            case "broken_links":
                return list(self._broken_links())
        raise NotImplementedError(f"{name} cannot be asked of the past")

    def unchecked_row(self, row_id: str) -> Node | Link | None:
        return self.journal.latest(row_id, self.position)

    def entry(self, node_id: str) -> keys.Stub | None:
        node = self.node(node_id)
        return keys.Stub.of(node) if node else None

    def near(self, name: str, *, spaces: list[int] | None = None) -> list[keys.Stub]:
        return []

    def _entries(self, key: str) -> list[keys.Stub]:
        return self._named.get(key, [])

    @cached_property
    def _rows(self) -> list[Node | Link]:
        found = (row for _, row in self.journal.changes(0, self.position) if row.space.key in self.spaces)
        return sorted(found, key=lambda row: row.position)

    @cached_property
    def _live(self) -> dict[str, Node]:
        return {row.id: row for row in self._rows if isinstance(row, Node) and row.is_live(self.now)}

    @cached_property
    def _named(self) -> dict[str, list[keys.Stub]]:
        named = defaultdict(list)
        for node in self._live.values():
            for key in (*keys.naming(node), *map(keys.by_alias, node.aliases)):
                named[key].append(keys.Stub.of(node))
        return named

    def _links(self) -> Iterator[Link]:
        return (row for row in self._rows if isinstance(row, Link) and row.is_live(self.now))

    def _edges(self) -> Iterator[Record]:
        for node in self._live.values():
            for entity_id in filter(self._live.__contains__, node.about):
                yield {"source": node.id, "target": entity_id, "id": None, "type": "about"}
        for link in self._links():
            if link.source in self._live and link.target in self._live:
                yield {"source": link.source, "target": link.target, "id": link.id, "type": link.type}

    def _broken_links(self) -> Iterator[Record]:
        nodes = {row.id for row in self._rows if isinstance(row, Node)}
        for link in self._links():
            broken = link.target not in self._live if link.source in self._live else not link.wanted
            if broken and link.source in nodes and link.target in nodes:
                shared = {name: getattr(link, name) for name in ("id", "type", "position", "source", "target")}
                yield shared | {"wanted": next(iter(link.wanted), "")}


def _record(node: Node, width: int | None = None) -> Record:
    return {name: getattr(node, name) for name in ("id", "type", "status", "path", "created_at", "updated_at")} | {
        "title": node.label,
        "text": node.text[:width],
        "size": len(node.text),
        "tags": json.dumps(node.tags),
        "project": node.space.project,
    }
