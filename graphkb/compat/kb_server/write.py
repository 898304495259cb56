"""Adding and editing memories, documents and sources exactly as given: nothing is merged or refused as a repeat."""

import uuid
from collections.abc import Sequence
from dataclasses import replace

from graphkb.compat.kb_server import read
from graphkb.files import sources
from graphkb.model import ids, keys
from graphkb.model.access import Space
from graphkb.model.ids import Kind
from graphkb.model.rows import INDEX_ORIGIN, Node
from graphkb.operations import addresses
from graphkb.operations.forget import forget
from graphkb.operations.pages import edits
from graphkb.operations.workspace import Workspace
from graphkb.store.transaction import Transaction


def addressed(kind: Kind, space: Space, address: str | None = None) -> Node:
    """Return a blank memory or source, under a UUID."""
    address = address or str(uuid.uuid4())
    return Node(id=ids.addressed(kind, space, address), space=space, aliases=(keys.uuid(address),))


def as_memory(blank: Node, text: str, scope: str, tags: Sequence[str] | None, expires_at: int | None) -> Node:
    scoped = {} if scope == read.DEFAULT_SCOPE else {"scope": scope}
    return with_tags(replace(blank, text=text, expires_at=expires_at, extra=scoped), tags)


def with_tags(memory: Node, tags: Sequence[str] | None) -> Node:
    """Replace a memory's tags. An empty list is told apart from none."""
    if tags is None:
        return memory
    return replace(memory, tags=tuple(tags), extra={**memory.extra, **({} if tags else {"listed": True})})


def tags_of(memory: Node) -> list[str] | None:
    return list(memory.tags) if memory.tags or memory.extra.get("listed") else None


def as_source(blank: Node, name: str, file_type: str, extracted: sources.Extracted, origin: str) -> Node:
    return replace(blank, title=name, type=file_type, origin=origin, **extracted._asdict())


def delete(workspace: Workspace, kind: Kind, address: str) -> bool:
    """Forget whatever has this address, and tell whether it was there."""
    found = addresses.find(workspace.read(), kind, address)
    return bool(found and forget(workspace, [found.id]).forgotten)


def put_index_page(transaction: Transaction, text: str) -> Node:
    if page := read.index_page(transaction):
        return edits.rewrite(transaction, page, None, text, None)
    return edits.create(transaction, "Index", text, INDEX_ORIGIN)
