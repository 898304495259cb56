"""The graph as a networkx object."""

import json
from typing import TYPE_CHECKING, Any

from graphkb.errors import InvalidArgument
from graphkb.model import ids, times
from graphkb.operations import graph_values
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


def from_rows(rows: list[list[Any]]) -> "networkx.MultiDiGraph[str]":
    """Make a graph of the nodes and edges in a user's rows, keyed as in `to_networkx`, with Cypher's properties."""
    import networkx

    graph: networkx.MultiDiGraph[str] = networkx.MultiDiGraph()
    graph.add_nodes_from((node_id, {"kind": ids.kind_of(node_id)}) for node_id in graph_values.node_ids(rows))
    if rows and not graph:
        raise InvalidArgument("This result holds no nodes. RETURN nodes, edges or paths, or use to_pandas().")
    for value in graph_values.leaves(rows):
        if graph_values.is_node(value):
            graph.nodes[value["id"]].update(_properties(value))
        elif graph_values.is_edge(value):
            key = graph.add_edge(value["source"], value["target"], key=value.get("id", "about"))
            graph[value["source"]][value["target"]][key].update(_properties(value), type=graph_values.edge_type(value))
    return graph


def _properties(value: dict[str, Any]) -> dict[str, Any]:
    return {name: item for name, item in value.items() if name not in ("_label", "id", "source", "target")}
