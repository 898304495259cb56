"""Rows as mcp-kb-server shows them."""

import json
from pathlib import PurePosixPath
from typing import Any

from graphkb.compat.kb_server import addresses, flat_wiki, links, phrases, read, write
from graphkb.compat.kb_server.tables import TYPES
from graphkb.files import file_names
from graphkb.model import times
from graphkb.model.rows import Node
from graphkb.profile import Json

_TYPE_NAMES = {kind: name for name, kind in TYPES.items()}


def time(moment: int | None) -> str:
    return times.iso(moment or 0, "milliseconds")


def present(**values: Any) -> Json:
    return {name: value for name, value in values.items() if value is not None}


def only(shape: Json, *names: str) -> Json:
    return {name: shape[name] for name in names if name in shape}


def cut(shape: Json, units: int | None) -> Json:
    kept = flat_wiki.start(shape["content"], units) if units else shape["content"]
    return shape if kept == shape["content"] else shape | {"content": kept, "truncated": True}


def entry(memory: Node) -> Json:
    edited = memory.version > 1 or memory.updated_at > (memory.created_at or 0)
    return present(
        id=addresses.of(memory),
        scope=read.scope_of(memory),
        project_id=memory.space.project,
        content=memory.text,
        tags=write.tags_of(memory),
        created_at=time(memory.created_at),
        updated_at=time(memory.updated_at) if edited else None,
        expires_at=None if memory.expires_at is None else time(memory.expires_at),
    )


def document(node: Node) -> Json:
    return present(
        id=int(addresses.of(node)), title=node.title, content=node.content, source=node.origin or node.path or None
    )


def source(node: Node) -> Json:
    return {
        "id": addresses.of(node),
        "slug": node.extra.get("slug") or file_names.slug(PurePosixPath(node.title).stem, 80),
        "filename": node.title,
        "file_type": node.type,
        "file_path": node.origin or node.path or None,
        "ingested_at": time(node.created_at),
        "size_bytes": len(node.text.encode()),
    }


def found_source(node: Node, query: str = "") -> Json:
    shape = only(source(node), "id", "slug", "filename", "file_type", "ingested_at", "size_bytes")
    return shape | ({"excerpt": phrases.snippet(query, node.text)} if query.strip() else {})


def link(found: links.Described) -> Json:
    return {
        "id": found.address,
        "source_id": found.source.address,
        "target_id": found.target.address,
        "source_type": _TYPE_NAMES[found.source.kind],
        "target_type": _TYPE_NAMES[found.target.kind],
        "relation": found.relation,
        "created_at": time(found.created_at),
    }


def links_of(address: str, outbound: list[links.Described], inbound: list[links.Described]) -> Json:
    return {
        "entry_id": address,
        "outbound": [only(link(each), "id", "target_id", "target_type", "relation", "created_at") for each in outbound],
        "inbound": [only(link(each), "id", "source_id", "source_type", "relation", "created_at") for each in inbound],
    }


def findings(health: links.Health, *, missing_index: bool = False) -> Json:
    counts = {
        "orphan memory entries": len(health.lone_memories),
        "broken links": len(health.broken),
        "stale sources": len(health.stale_sources),
        "missing index page": int(missing_index),
    }
    listed = ", ".join(f"{count} {name}" for name, count in counts.items() if count)
    return {
        "orphan_memory": [_orphan(each) for each in health.lone_memories],
        "broken_links": [_broken(each) for each in health.broken],
        "stale_sources": [
            only(source(each), "id", "slug", "filename", "ingested_at", "size_bytes") for each in health.stale_sources
        ],
        "summary": f"Found {sum(counts.values())} issue(s): {listed or 'the wiki is in order'}.",
    }


def _orphan(memory: Node) -> Json:
    tags = write.tags_of(memory)
    return {
        "id": addresses.of(memory),
        "preview": flat_wiki.start(memory.text, 80),
        "tags": None if tags is None else json.dumps(tags, ensure_ascii=False, separators=(",", ":")),
        "created_at": time(memory.created_at),
    }


def _broken(found: links.Described) -> Json:
    ends = only(link(found), "source_id", "source_type", "target_id", "target_type", "relation")
    return {
        "link_id": found.address,
        **ends,
        "source_exists": found.source.exists,
        "target_exists": found.target.exists,
    }
