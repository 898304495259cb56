"""Writing entities and relations into an Obsidian vault."""

import os
from functools import partial
from typing import get_args

from graphkb.errors import InvalidArgument, quote
from graphkb.formats import obsidian
from graphkb.model import times
from graphkb.operations.entity_graph import read
from graphkb.operations.exports import folders, unrecorded
from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace

STYLES: tuple[obsidian.Style, ...] = get_args(obsidian.Style)


class Exported(Result):
    path: str
    style: str
    entities: int
    relations: int
    files: int
    time: str
    removed: int = 0  # files of an earlier export
    notes: list[str] = []


def to_obsidian(
    workspace: Workspace, folder: str | os.PathLike[str], style: str = "markdown", *, index: bool = True
) -> Exported:
    chosen = next((each for each in STYLES if each == style), None)
    if chosen is None:
        raise InvalidArgument(f"The style {quote(style)} is not known. Give one of {', '.join(STYLES)}.")
    view = workspace.read()
    graph, time = read.whole(view, dangling=True), times.iso(view.now, "milliseconds")
    files = dict(obsidian.files(graph, chosen, index=index, time=time))
    # Several projects, and the styles of one, may share a vault.
    name, covers = f"obsidian {view.caller.project}", partial(obsidian.covers, chosen)
    done = folders.mirror(workspace, folder, folders.Export(name, files, unrecorded.OBSIDIAN, covers))
    return Exported(
        path=str(done.root),
        style=chosen,
        entities=len(graph.entities),
        relations=len(graph.relations),
        files=done.written,
        time=time,
        removed=done.removed,
        notes=done.notes,
    )
