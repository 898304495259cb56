"""Results as pictures."""

import os

from graphkb.errors import InvalidArgument
from graphkb.operations import networks, visualize
from graphkb.operations.cypher import Rows
from graphkb.operations.recall import Recalled
from graphkb.operations.results import Picture, Result, draw_from
from graphkb.operations.structure import Community, Route
from graphkb.operations.workspace import Workspace
from graphkb.pictures.scenes import MOST_NODES


@draw_from.register
def _draw(
    workspace: Workspace, result: Result, depth: int | None, limit: int | None, output: str | os.PathLike[str] | None
) -> Picture:
    if isinstance(result, Rows):
        nodes = result.node_ids()
        if result.whole().rows and not nodes:
            raise InvalidArgument("This result holds no nodes to draw. RETURN nodes, edges, paths or ids.")
    else:
        nodes = networks.node_ids(result.model_dump())
    if depth is None:
        depth = 0 if isinstance(result, Rows | Community) else 1
    return visualize.draw(
        workspace,
        nodes,
        depth=depth,
        highlight=nodes if depth else (),
        title=_title(result),
        output=None if output is None else os.fspath(output),
        limit=min(len(nodes) + visualize.USUAL_NODES, MOST_NODES) if limit is None else limit,
    )


def _title(result: Result) -> str:
    match result:
        case Route(steps=[first, *_, last]):
            return f"From {first.title} to {last.title}"
        case Community():
            return result.label
        case Recalled():
            return "Search hits"
        case Rows():
            return "Query result"
    return "Chosen nodes"
