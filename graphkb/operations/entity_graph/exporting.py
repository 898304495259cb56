"""Writing entities and relations into an Obsidian vault. Files are overwritten, never removed."""

import os
from typing import get_args

from graphkb.errors import InvalidArgument, quote
from graphkb.formats import obsidian
from graphkb.model import times
from graphkb.operations.entity_graph import read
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
    if not os.fspath(folder).strip():
        raise InvalidArgument("The vault's path is blank. Give a folder.")
    vault, view = workspace.path(os.fspath(folder)), workspace.read()
    graph, time = read.whole(view, dangling=True), times.iso(view.now, "milliseconds")
    files = [
        (vault / name, content.encode()) for name, content in obsidian.files(graph, chosen, index=index, time=time)
    ]
    if escaping := next((path for path, _ in files if not path.resolve().is_relative_to(vault)), None):
        raise InvalidArgument(
            f"{escaping} is a link to a place outside the vault. Remove it, or choose another folder."
        )
    try:
        vault.mkdir(parents=True, exist_ok=True)
        for number, (path, content) in enumerate(files, 1):
            if not (path.is_file() and path.read_bytes() == content):  # spares whatever syncs the vault
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            workspace.report("Exporting", number, len(files))
    except OSError as error:
        raise InvalidArgument(
            f"{error.filename} cannot be written: {error.strerror}. Give a folder you can write to."
        ) from error
    return Exported(
        path=str(vault),
        style=chosen,
        entities=len(graph.entities),
        relations=len(graph.relations),
        files=len(files),
        time=time,
    )
