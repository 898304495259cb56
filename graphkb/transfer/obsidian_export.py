"""Writing entities and relations into an Obsidian vault."""

import os
from functools import partial
from typing import get_args

from graphkb.errors import InvalidArgument, quote
from graphkb.model import times
from graphkb.operations import entity_lists
from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace
from graphkb.transfer import folders, obsidian_notes, unrecorded

STYLES: tuple[obsidian_notes.Style, ...] = get_args(obsidian_notes.Style)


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
    graph, time = entity_lists.whole(view, dangling=True), times.iso(view.now, "milliseconds")
    files = dict(obsidian_notes.files(graph, chosen, index=index, time=time))
    # Several projects, and the styles of one, may share a vault.
    name, covers = f"obsidian {view.caller.project}", partial(obsidian_notes.covers, chosen)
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
