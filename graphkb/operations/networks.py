"""The graph as a networkx object."""

import json
from typing import TYPE_CHECKING

from graphkb.model import ids, times
from graphkb.operations.workspace import Workspace

if TYPE_CHECKING:
    import networkx


def to_networkx(workspace: Workspace) -> "networkx.MultiDiGraph[str]":
    import networkx

    view = workspace.read()
    graph: networkx.MultiDiGraph[str] = networkx.MultiDiGraph()
    for node in view.ask("all_node_details"):
        kind = ids.kind_of(node["id"])
        graph.add_node(
            node["id"],
            kind=kind,
            text=view.whole_text(node),
            tags=json.loads(node["tags"]),
            created_at=times.iso(node["created_at"]),
            **{name: node[name] for name in ("title", "type", "status", "path", "project")},
            **({"name": node["title"]} if kind == "entity" else {}),
        )
    for edge in view.ask("all_edges"):
        if edge["source"] in graph and edge["target"] in graph:  # another thread may have written in between
            graph.add_edge(edge["source"], edge["target"], key=edge["id"] or "about", type=edge["type"])
    return graph
