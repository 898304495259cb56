"""The other ids that a node answers to: a number for a document, and a UUID if its writer gave it one."""

from graphkb.model import ids, keys
from graphkb.model.ids import Kind
from graphkb.model.rows import Node, Row
from graphkb.store.view import View

_UUID = keys.uuid("")


def of(row: Row) -> str:
    """Return a document's number, or another row's UUID, or else its id."""
    if isinstance(row, Node) and row.is_placeholder:
        return row.title
    if isinstance(row, Node) and row.kind == "document":
        return str(keys.shown_number(row, keys.DOCUMENTS))
    return next((alias.removeprefix(_UUID) for alias in row.aliases if alias.startswith(_UUID)), row.id)


def number(address: str) -> int | None:
    return int(address) if address.isascii() and address.isdigit() and len(address) < 18 else None


def find(view: View, kind: Kind, address: str, *, dead_too: bool = False) -> Node | None:
    counted = number(address) if kind == "document" else None
    alias = keys.uuid(address) if counted is None else keys.numbered(keys.DOCUMENTS, counted)
    found = [each.id for each in view.find(keys.by_alias(alias), dead_too=True)]
    if ids.is_id(address):
        found.append(address)
    if not found and counted and counted > keys.UNNUMBERED:
        found = [each["id"] for each in view.ask("document_at_position", position=counted - keys.UNNUMBERED)]
    nodes = (node for node in map(view.node, found) if node and node.kind == kind)
    return next((node for node in nodes if dead_too or node.is_live(view.now)), None)


def find_any(view: View, address: str) -> Node | None:
    """Find the node of any kind, live or not, that has this id, UUID or number."""
    return next(filter(None, (find(view, kind, address, dead_too=True) for kind in ids.KINDS)), None)
