"""Storing a document's title and text exactly as given."""

from dataclasses import replace

from graphkb.files import documents, front_matter
from graphkb.model import ids, keys
from graphkb.model.rows import Node
from graphkb.operations.pages import edits
from graphkb.store.transaction import Transaction


def create(transaction: Transaction, title: str, text: str, origin: str = "", vector: tuple[str, ...] = ()) -> Node:
    """Store a new document under the next number, whatever others have its title."""
    number, space = transaction.next_number(keys.DOCUMENTS), transaction.caller.space
    blank = Node(id=ids.addressed("document", space, str(number)), space=space, title=title, text=text)
    aliases = (keys.numbered(keys.DOCUMENTS, number),)
    return transaction.put(replace(blank, aliases=aliases, origin=origin, vector=vector))


def rewrite(transaction: Transaction, node: Node, title: str | None, content: str | None, origin: str | None) -> Node:
    """Store a node with those of these that are given. A page of a file takes only its file's title and text."""
    edited = replace(node, title=title or node.title, origin=node.origin if origin is None else origin)
    if content is not None and content != node.content:
        front, body = front_matter.split(content) if node.path and documents.is_markdown(node) else ("", content)
        edited = replace(edited, front_matter=front, text=body)
    edits.require_file_text(transaction, node, edited)
    return transaction.put(edited)
