"""How rows become the tables that a user's Cypher sees. Columns are in the order of `cypher/public.cypher`."""

import re
from datetime import datetime, timedelta

from graphkb.model.ids import LABELS
from graphkb.model.rows import Link, Node
from graphkb.store.graph import queries
from graphkb.store.graph.engine import Record

SCHEMA = ("create_public_node_table", "create_public_about_table", "create_public_link_table")

_EPOCH = datetime(1970, 1, 1)  # the engine's timestamps have no zone
_COLUMN = re.compile(r"\b([a-z_]+) ([A-Z][A-Z0-9]+(?:\[\])?)")


def schema() -> str:
    """Describe the tables in one line, for an error message."""
    return (
        f"Nodes: {', '.join(LABELS)}, each {{{_columns('create_public_node_table')}}}. "
        f"Edges: (Memory)-[:ABOUT]->(Entity), "
        f"()-[:LINK {{{_columns('create_public_link_table')}}}]->()."
    )


def node_record(node: Node) -> Record:
    return {
        "id": node.id,
        "title": node.label,
        "name": (node.title or None) if node.kind == "entity" else None,
        "text": node.text,
        "type": node.type or None,
        "status": node.status or None,
        "tags": "\t".join(node.tags),
        "session": node.session or None,
        "importance": None if node.importance is None else float(node.importance),
        "layer": node.layer or None,
        "path": node.path or None,
        "front_matter": node.front_matter or None,
        "project": node.space.project,
        "author": node.author,
        "version": node.version,
        "created_at": _timestamp(node.created_at),
        "updated_at": _timestamp(node.updated_at),
        "expires_at": _timestamp(node.expires_at),
    }


def about_record(memory_id: str, entity_id: str) -> Record:
    return {"source": memory_id, "target": entity_id}


def link_record(link: Link) -> Record:
    own = {"id": link.id, "type": link.type, "author": link.author, "created_at": _timestamp(link.created_at)}
    return {"source": link.source, "target": link.target} | own


def _timestamp(moment: int | None) -> datetime | None:
    return None if moment is None else _EPOCH + timedelta(microseconds=moment)


def _columns(query: str) -> str:
    found = _COLUMN.findall(queries.catalogue()[query].text)
    return ", ".join(name if kind == "STRING" else f"{name} {kind}" for name, kind in found)
