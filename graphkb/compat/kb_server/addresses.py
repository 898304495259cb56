"""The ids that such clients use: a number for a document, and a UUID for anything else."""

from graphkb.model import ids, keys
from graphkb.model.access import Space
from graphkb.model.ids import Kind
from graphkb.model.rows import Node, Row
from graphkb.operations.edit import entities
from graphkb.store.index import lookups
from graphkb.store.transaction import Transaction
from graphkb.store.view import View

TYPES: dict[str, Kind] = {"memory": "memory", "source": "source", "kb": "document"}  # as links name the kinds
_UUID = keys.uuid("")


def of(row: Row) -> str:
    """A row that another door made has no UUID, and goes by graphkb's own id."""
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
    found = [each.id for each in view.find(keys.by_alias(alias), dead_too=True)] + [address] * ids.is_id(address)
    if not found and counted and counted > keys.UNNUMBERED:
        found = [each["id"] for each in view.ask("document_at_position", position=counted - keys.UNNUMBERED)]
    nodes = (node for node in map(view.node, found) if node and node.kind == kind)
    return next((node for node in nodes if dead_too or node.is_live(view.now)), None)


def awaited(transaction: Transaction, placeholder_id: str, space: Space, address: str) -> str:
    """Stands in for the end of a link that is not there."""
    blank = Node(id=placeholder_id, space=space, title=address, aliases=(_awaiting(address),))
    return entities.await_node(transaction, blank)


def everything_at(view: View, address: str) -> list[str]:
    """The ids of the nodes of any kind that have this address, whether live, gone or awaited."""
    nodes = (find(view, kind, address, dead_too=True) for kind in ("memory", "document", "source"))
    return [node.id for node in nodes if node] + view.index.read(lookups.ids, keys.by_alias(_awaiting(address)))


def _awaiting(address: str) -> str:
    return f"awaited:{address}"
