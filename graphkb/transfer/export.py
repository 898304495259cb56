"""The whole graph as a Markdown wiki, as JSON lines with its history, or as GraphML."""

import io
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphkb.errors import InvalidArgument, quote
from graphkb.files import archive
from graphkb.model.rows import Link, Node
from graphkb.operations import networks
from graphkb.operations.edit import text_links
from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace
from graphkb.transfer import folders, topics_export, unrecorded, wiki_pages

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ATTRIBUTES = set(b"created_at kind label name path project status tags text title type".split())

Folder = str | os.PathLike[str]


class Written(Result):
    path: str  # of the file, or of the wiki's folder
    format: str
    nodes: int
    links: int
    files: int = 1
    removed: int = 0  # files of an earlier export
    notes: list[str] = []


def export(workspace: Workspace, folder: Folder, format: str = "markdown") -> Written:
    if format not in FORMATS:
        raise InvalidArgument(f"The format {quote(format)} is not known. Give one of {', '.join(FORMATS)}.")
    return FORMATS[format](workspace, folder)


def _markdown(workspace: Workspace, folder: Folder) -> Written:
    view = workspace.read()
    nodes = list(filter(None, (view.live(each["id"]) for each in view.ask("all_nodes"))))
    edges = view.ask("all_edges")
    links = {each["id"]: link for each in edges if each["id"] and isinstance(link := view.row(each["id"]), Link)}
    places = {node.id: at for at, node in enumerate(nodes)}
    unspelt = sorted(
        (
            wiki_pages.Edge(each["source"], each["target"], each["type"])
            for each in edges
            if not (each["id"] and links[each["id"]].wanted)
        ),
        key=lambda edge: (places.get(edge.source, 0), edge.type, places.get(edge.target, 0)),
    )
    wanted = {node.id: text_links.spelt_in(view, node) for node in nodes}
    files = wiki_pages.files(view.caller.project, nodes, unspelt, wanted)
    root = folders.checked(workspace, folder)
    ingested = (Path(node.path) for node in nodes if node.path)
    originals = {path.relative_to(root).as_posix() for path in ingested if path.is_relative_to(root)}
    done = folders.mirror(workspace, root, folders.Export("markdown", files, unrecorded.WIKI, originals=originals))
    notes = done.notes
    if originals:
        notes.append(
            "This folder holds files that you ingest, so ingesting it would read the wiki back in. "
            "Export to a folder of its own, which may be inside this one."
        )
    return Written(
        path=str(root),
        format="markdown",
        nodes=len(nodes),
        links=len(edges),
        files=done.written,
        removed=done.removed,
        notes=notes,
    )


def _jsonl(workspace: Workspace, folder: Folder) -> Written:
    """Write every project, and every version of each row that the caller may read."""
    view, nodes, real, links = workspace.read(), set[str](), set[str](), set[str]()

    def readable() -> Iterator[archive.Entry]:
        done = 0
        for commit, changed in view.journal.commits(view.position):
            workspace.report("Exporting", done := done + len(changed), view.position)
            rows = [row for row in changed if view.caller.may_read(row.space)]
            nodes.update(row.id for row in rows if isinstance(row, Node))
            kept = [
                replace(row, about=tuple(filter(nodes.__contains__, row.about))) if isinstance(row, Node) else row
                for row in rows
                if isinstance(row, Node) or nodes.issuperset((row.source, row.target))
            ]
            links.update(row.id for row in kept if isinstance(row, Link))
            real.update(row.id for row in kept if isinstance(row, Node) and row.version)
            if kept:
                yield commit, kept

    path = folders.stream(workspace, folder, archive.FILE_NAME, archive.lines(readable()), archive.is_archive)
    return Written(path=str(path), format="jsonl", nodes=len(real), links=len(links))


def _graphml(workspace: Workspace, folder: Folder) -> Written:
    import networkx

    def plain(values: dict[str, Any]) -> dict[str, str]:
        texts = {name: ", ".join(value) if isinstance(value, list) else str(value) for name, value in values.items()}
        return {name: _NOT_XML.sub("\ufffd", text) for name, text in texts.items() if text}

    source, file = networks.to_networkx(workspace), io.BytesIO()
    graph: networkx.MultiDiGraph[str] = networkx.MultiDiGraph()
    graph.add_nodes_from((node, plain(values | {"label": values["title"]})) for node, values in source.nodes(data=True))
    for start, end, key, values in source.edges(keys=True, data=True):
        # Gephi wants each edge's id to be unique in the whole file.
        graph.add_edge(
            start, end, f"{start}-{end}" if key == "about" else key, **plain(values | {"label": values["type"]})
        )
    networkx.write_graphml(graph, file, named_key_ids=False)
    path = folders.stream(workspace, folder, "graphkb.graphml", [file.getvalue()], _is_our_graphml)
    return Written(path=str(path), format="graphml", nodes=len(graph), links=graph.number_of_edges())


def _is_our_graphml(start: bytes) -> bool:
    """Judge by the names of the attributes, to which Gephi and the like add their own."""
    names = set(re.findall(rb'attr\.name="([^"]*)"', start))
    is_empty = b'<graph edgedefault="directed"/>' in start.replace(b" />", b"/>")
    return is_empty or {b"kind", b"project", b"created_at"} <= names <= _ATTRIBUTES


def _hyperkb(workspace: Workspace, folder: Folder) -> Written:
    done, files, entries = topics_export.write(workspace, folder)
    notes = done.notes if files else [*done.notes, "There are no topics here, and this format holds nothing else."]
    return Written(
        path=str(done.root),
        format="hyperkb",
        nodes=files + entries,
        links=0,
        files=files,
        removed=done.removed,
        notes=notes,
    )


FORMATS: dict[str, Callable[[Workspace, Folder], Written]] = {
    "markdown": _markdown,
    "jsonl": _jsonl,
    "graphml": _graphml,
    "hyperkb": _hyperkb,
}
