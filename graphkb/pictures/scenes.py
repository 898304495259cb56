"""A picture before it is drawn: its nodes, its title, and what it leaves out."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

from graphkb.errors import InvalidArgument, quote
from graphkb.model.rows import clip
from graphkb.pictures import choice, content
from graphkb.pictures import drawing as picture
from graphkb.pictures.choice import Edges
from graphkb.pictures.content import Content
from graphkb.search import resolve
from graphkb.store.view import View
from graphkb.text.phrasing import counted

MOST_NODES = 2_000


class Scene(NamedTuple):
    name: str  # for its file
    title: str
    content: Content
    omitted: int
    omission: str  # tells of the omitted nodes, with {} for their number
    remedy: str
    empty: str = "Nothing is stored here yet."


def of_graph(view: View, around: str | None, depth: int, limit: int) -> Scene:
    """Choose one node's neighbourhood, or else the best-connected nodes."""
    _check(depth, limit)
    edges = Edges(view)
    if around:
        centre = resolve.entry(view, around)
        found, marked = choice.neighbourhood(edges, [centre.id], depth, limit), [centre.id]
        total = len(found)
        name, title, omission = centre.id, f"Around {clip(centre.title, 300)}", "at least {} more"
    else:
        (found, total), marked = choice.overview(view, edges, limit), []
        name, title, omission = "graph", f"Project {view.caller.project}", "{} less connected"
    shown = content.read(view, edges, found[:limit], marked, _most_broken(limit))
    remedy = "Raise limit, or pass around to look at one part." if limit < MOST_NODES else "Look at a smaller part."
    return Scene(name, title, shown, max(total - limit, 0), omission, remedy)


def of_nodes(
    view: View, node_ids: Iterable[str], highlight: Iterable[str], title: str, depth: int, limit: int
) -> Scene:
    _check(depth, limit)
    edges, marked = Edges(view), dict.fromkeys(highlight)
    entries = map(view.entry, marked | dict.fromkeys(node_ids))
    live = choice.neighbourhood(
        edges, [each.id for each in entries if each and each.live_until > view.now], depth, limit
    )
    return Scene(
        "nodes-" + hashlib.blake2b(repr((live[:limit], marked, title)).encode(), digest_size=6).hexdigest(),
        title,
        content.read(view, edges, live[:limit], marked, _most_broken(limit)),
        len(live[limit:]),
        "at least {} more" if depth else "{} more",
        "Raise limit, or give fewer nodes.",
        "There are no nodes to draw.",
    )


def drawing(scene: Scene) -> picture.Drawing:
    shown = scene.content
    caption = f"{counted(len(shown.nodes), 'node')} and {counted(len(shown.edges), 'edge')}."
    if omissions := left_out(scene):
        caption += f" Left out: {omissions}."
    shapes, arrows = shown.nodes + shown.ghosts, shown.edges + shown.broken
    return picture.Drawing(scene.title, caption, shapes, arrows, scene.empty)


def left_out(scene: Scene) -> str:
    counts = (
        (scene.omitted, "node", scene.omission),
        (scene.content.more_edges, "edge", "{}"),
        (scene.content.more_broken, "broken link", "{}"),
    )
    return ", ".join(counted(*each) for each in counts if each[0])


def _check(depth: int, limit: int) -> None:
    if not isinstance(depth, int) or not 0 <= depth <= 10:
        raise InvalidArgument(f"depth cannot be {quote(depth)}: it must be from 0 to 10.")
    if limit > MOST_NODES:
        raise InvalidArgument(f"limit cannot be {limit}: a page stays usable up to {MOST_NODES:,} nodes. Use around.")
    if limit < 1:
        raise InvalidArgument(f"limit cannot be {limit}: it must be at least 1.")


def _most_broken(limit: int) -> int:
    return max(limit // 3, 10)
