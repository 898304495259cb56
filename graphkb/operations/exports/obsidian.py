"""Writing entities and relations into an Obsidian vault. Files are overwritten, never removed."""

import os
from typing import get_args

from graphkb.errors import InvalidArgument, quote
from graphkb.formats import obsidian
from graphkb.model import times
from graphkb.operations.entity_graph import read
from graphkb.operations.exports import folders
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


def to_obsidian(
    workspace: Workspace, folder: str | os.PathLike[str], style: str = "markdown", *, index: bool = True
) -> Exported:
    chosen = next((each for each in STYLES if each == style), None)
    if chosen is None:
        raise InvalidArgument(f"The style {quote(style)} is not known. Give one of {', '.join(STYLES)}.")
    view = workspace.read()
    graph, time = read.whole(view, dangling=True), times.iso(view.now, "milliseconds")
    files = dict(obsidian.files(graph, chosen, index=index, time=time))
    vault = folders.write(workspace, folder, files)
    return Exported(
        path=str(vault),
        style=chosen,
        entities=len(graph.entities),
        relations=len(graph.relations),
        files=len(files),
        time=time,
    )
