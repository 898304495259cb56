"""Nodes, edges and paths as they come in the rows of a user's Cypher."""

from collections.abc import Iterator
from typing import Any

from graphkb.model import ids


def is_node_id(value: Any) -> bool:
    return isinstance(value, str) and ids.is_id(value) and not ids.is_link(value)


def is_node(value: Any) -> bool:
    return isinstance(value, dict) and "_label" in value and is_node_id(value.get("id"))


def is_edge(value: Any) -> bool:
    return isinstance(value, dict) and "_label" in value and all(map(is_node_id, map(value.get, ("source", "target"))))


def is_path(value: Any) -> bool:
    """Tell whether it is a path, or a variable-length edge, whose nodes are only those between its ends."""
    parts = (("_nodes", is_node), ("_rels", is_edge))
    return isinstance(value, dict) and all(
        isinstance(value.get(key), list) and all(map(test, value[key])) for key, test in parts
    )


def edge_type(edge: dict[str, Any]) -> str:
    return str(edge.get("type", "about"))


def leaves(value: Any) -> Iterator[Any]:
    """Yield each node, edge and plain value, however deep it lies in paths, lists and maps."""
    if isinstance(value, list | dict) and not (is_node(value) or is_edge(value)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def node_ids(value: Any) -> list[str]:
    """List each node once, in order: whole, in a path, as an edge's end or by id."""
    found = (
        each
        for leaf in leaves(value)
        for each in (map(leaf.get, ("id", "source", "target")) if isinstance(leaf, dict) else [leaf])
    )
    return list(dict.fromkeys(str(each) for each in found if is_node_id(each)))
