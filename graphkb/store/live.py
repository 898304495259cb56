"""The live graph that a caller sees, now or at another time, read straight from the journal."""

from collections.abc import Iterator
from dataclasses import replace

from graphkb.model.rows import Link, Node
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
