"""Adding and editing memories, documents and sources exactly as given: nothing is merged or refused as a repeat."""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from graphkb.compat.kb_server import addresses, read
from graphkb.errors import InvalidArgument
from graphkb.files import documents, front_matter, sources
from graphkb.model import ids, keys
from graphkb.model.access import Space
from graphkb.model.ids import Kind
from graphkb.model.rows import INDEX_ORIGIN, Node
from graphkb.operations.edit import versions
from graphkb.operations.forget import forget
from graphkb.operations.pages import edits
from graphkb.operations.workspace import Workspace
from graphkb.store.transaction import Transaction


def addressed(kind: Kind, space: Space, address: str | None = None) -> Node:
    """A blank memory or source, under a UUID."""
    address = address or str(uuid.uuid4())
    return Node(id=ids.addressed(kind, space, address), space=space, aliases=(keys.uuid(address),))


def as_memory(blank: Node, text: str, scope: str, tags: Sequence[str] | None, expires_at: int | None) -> Node:
    scoped = {} if scope == read.DEFAULT_SCOPE else {"scope": scope}
    return with_tags(replace(blank, text=text, expires_at=expires_at, extra=scoped), tags)


def with_tags(memory: Node, tags: Sequence[str] | None) -> Node:
    """An empty list is told apart from none."""
    if tags is None:
        return memory
    return replace(memory, tags=tuple(tags), extra={**memory.extra, **({} if tags else {"listed": True})})


def tags_of(memory: Node) -> list[str] | None:
    return list(memory.tags) if memory.tags or memory.extra.get("listed") else None


def as_source(blank: Node, name: str, file_type: str, extracted: sources.Extracted, origin: str) -> Node:
    return replace(blank, title=name, type=file_type, origin=origin, **extracted._asdict())


def add_document(
    transaction: Transaction, title: str, text: str, origin: str = "", vector: tuple[str, ...] = ()
) -> Node:
    number, space = transaction.next_number(keys.DOCUMENTS), transaction.caller.space
    blank = Node(id=ids.addressed("document", space, str(number)), space=space, title=title, text=text)
    aliases = (keys.numbered(keys.DOCUMENTS, number),)
    return transaction.put(replace(blank, aliases=aliases, origin=origin, vector=vector))


def edit_document(
    transaction: Transaction, node: Node, title: str | None, content: str | None, origin: str | None
) -> Node:
    edited = replace(node, title=title or node.title, origin=node.origin if origin is None else origin)
    if content is not None and content != node.content:
        front, body = front_matter.split(content) if node.path and documents.is_markdown(node) else ("", content)
        edited = replace(edited, front_matter=front, text=body)
    edits.require_file_text(transaction, node, edited)
    return transaction.put(edited)


def edit_version(
    transaction: Transaction,
    node: Node,
    version: int,
    content: str,
    title: str | None,
    origin: str | None,
    tags: Sequence[str] | None,
) -> Node:
    """Of any kind of node. `version` is the one that was edited, so that what was written since is not buried."""
    if not node.is_live(transaction.now):
        raise InvalidArgument("This was deleted while you were editing. Copy your text, and open it again.")
    versions.require(node, version)
    if node.kind == "source" or (node.kind == "memory" and not content.strip()):
        raise InvalidArgument(f"This {node.kind} cannot be given that text. Delete it instead.")
    node = with_tags(node, None if tags is None or tuple(tags) == node.tags else list(dict.fromkeys(tags)))
    return edit_document(transaction, node, title if node.kind == "document" else None, content, origin)


def delete(workspace: Workspace, kind: Kind, address: str) -> bool:
    """Forget whatever has this address, and tell whether it was there."""
    found = addresses.find(workspace.read(), kind, address)
    return bool(found and forget(workspace, [found.id]).forgotten)


def put_index_page(transaction: Transaction, text: str) -> Node:
    if page := read.index_page(transaction):
        return edit_document(transaction, page, None, text, None)
    return add_document(transaction, "Index", text, INDEX_ORIGIN)


def file_id(space: Space, path: Path) -> str:
    """The same as `ingest` gives it, so that a file is one document whichever door read it."""
    return ids.derived("document", space, str(path))


def put_file(transaction: Transaction, before: Node | None, file: Node) -> Node:
    """A document read from a file. If it takes the place of another, it keeps that one's ids and links."""
    if before is None:
        number = transaction.next_number(keys.DOCUMENTS)
        return transaction.put(replace(file, aliases=(keys.numbered(keys.DOCUMENTS, number),)))
    edits.set_aside(transaction, before)
    content = ("title", "text", "front_matter", "names", "tags", "type", "path", "origin", "digest")
    return transaction.put(replace(before.revived(), **{name: getattr(file, name) for name in content}))
