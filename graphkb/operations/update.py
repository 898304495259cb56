"""Changing a node, or taking it back to an earlier version."""

from dataclasses import replace

from graphkb.errors import InvalidArgument
from graphkb.files import documents
from graphkb.model.rows import Link, Node
from graphkb.operations.arguments import AnyText, Label, Moment, Names, Positive, Reason, Reference, Tags, memory_sized
from graphkb.operations.declare import operation
from graphkb.operations.edit import entities, undoing, versions
from graphkb.operations.pages import edits
from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace
from graphkb.search import resolve
from graphkb.store.transaction import forbidden
from graphkb.text import dates


class Updated(Result):
    id: str
    version: int
    notes: list[str] = []


@operation("changes")
def update(
    workspace: Workspace,
    id: Reference,
    text: AnyText | None = None,
    *,
    version: Positive | None = None,
    tags: Tags | None = None,
    status: Label | None = None,
    type: Label | None = None,
    about: Names | None = None,
    expires: Moment | None = None,
    reason: Reason | None = None,
    restore: Positive | None = None,
) -> Updated:
    """Edit a memory, document or entity in place, or undo with restore. The earlier version stays in history.
    An ingested page's text is changed in its file, not here.

    Arguments:
        id: Id, name or title
        text: The whole new text
        version: The version that you read. Always pass it: if another has edited since, you get the present text
        tags: Replaces the tags
        status: Such as open, blocked or done
        about: Replaces a memory's entities
        expires: ISO time, a duration such as 7d, or never
        reason: Kept in history
        restore: A version from history to go back to; also undoes forget
    """
    given = (text, tags, status, type, about, expires)
    if restore is None and all(each is None for each in given):
        raise InvalidArgument(
            "update was given nothing to change. Pass text, tags, status, type, about, expires or restore."
        )
    with workspace.write("restore" if restore else "update", reason, uses_graph=bool(restore)) as transaction:
        row = resolve.row(transaction, id, dead_too=restore is not None)
        if not transaction.may_change(row):  # a restore reaches further rows on the owner's behalf
            raise forbidden(row)
        if version is not None:
            versions.require(row, version)
        if isinstance(row, Link) and (row.wanted or any(each is not None for each in given)):
            raise InvalidArgument(f"{row.id} is a link. Change it with link, or by editing the text that holds it.")
        node, notes = undoing.restored(transaction, row, restore) if restore else (row, [])
        if not (isinstance(row, Node) and isinstance(node, Node)):
            return Updated(id=row.id, version=transaction.put(node).version)
        if node.kind != "memory" and (about is not None or expires is not None):
            raise InvalidArgument(f"about and expires are for memories, and {node.id} is not one. Use link or forget.")
        if text is not None:
            node = _with_text(node, text)
        edits.require_file_text(transaction, row, node)
        if text is not None and version is None:
            versions.require_text_as_shown(transaction, row)
        if about is not None:
            subjects, near_misses = entities.subjects(transaction, node.space, about)
            node, notes = replace(node, about=subjects), notes + near_misses
        if expires is not None:
            never = expires.lower() in ("", "never")
            node = replace(
                node, expires_at=None if never else dates.moment("expires", expires, transaction.now, ahead=True)
            )
        node = replace(
            node,
            tags=node.tags if tags is None else tuple(dict.fromkeys(tags)),
            status=node.status if status is None else status,
            type=node.type if type is None else type,
        )
        node = transaction.put(node)
    if version is not None:  # this client keeps track by itself
        workspace.caller.shown.pop(node.id, None)
    else:
        versions.note_written(transaction, row, node)
    return Updated(id=node.id, version=node.version, notes=notes[:5])


def _with_text(node: Node, text: str) -> Node:
    if node.kind == "source":
        raise InvalidArgument(f"{node.id} is a source, which is not edited. Change its file and ingest it again.")
    if node.kind == "document":
        edited = documents.with_text(node, text)[0]
        has_own_title = documents.with_text(replace(node, title=""), node.content)[0].title != node.title
        return replace(edited, title=node.title) if has_own_title and not node.path else edited
    try:
        return replace(node, text=memory_sized(text))
    except ValueError as error:
        raise InvalidArgument(f"text cannot be stored: {error}.") from None
