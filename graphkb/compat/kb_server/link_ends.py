"""The ends of a link, which a client names by a type and an address, and which need not be there yet."""

from graphkb.model import keys
from graphkb.model.access import Space
from graphkb.model.ids import Kind
from graphkb.model.rows import Node
from graphkb.operations import addresses
from graphkb.operations.edit import entities
from graphkb.store.index import lookups
from graphkb.store.transaction import Transaction
from graphkb.store.view import View

TYPES: dict[str, Kind] = {"memory": "memory", "source": "source", "kb": "document"}  # as links name the kinds


def awaited(transaction: Transaction, placeholder_id: str, space: Space, address: str) -> str:
    """Store a placeholder for the end of a link that is not there."""
    blank = Node(id=placeholder_id, space=space, title=address, aliases=(_awaiting(address),))
    return entities.await_node(transaction, blank)


def everything_at(view: View, address: str) -> list[str]:
    """Return the ids of the nodes of any kind that have this address, whether live, gone or awaited."""
    nodes = (addresses.find(view, kind, address, dead_too=True) for kind in ("memory", "document", "source"))
    return [node.id for node in nodes if node] + view.index.read(lookups.ids, keys.by_alias(_awaiting(address)))


def _awaiting(address: str) -> str:
    return f"awaited:{address}"
