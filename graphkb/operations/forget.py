"""Taking nodes and links out of use. They stay in history."""

from graphkb.errors import InvalidArgument
from graphkb.model import keys
from graphkb.model.rows import Link, Node, clip
from graphkb.operations.arguments import Reason, SomeReferences
from graphkb.operations.declare import operation
from graphkb.operations.results import Result, fitted
from graphkb.operations.workspace import Workspace
from graphkb.search import resolve
from graphkb.store.transaction import Transaction


class Forgotten(Result):
    forgotten: list[str]
    missing: list[str] = []
    memories_retired: int = 0  # with the entities that they were about
    omitted: dict[str, int] = {}  # what the two lists had no room for
    notes: list[str] = []


@operation("changes")
def forget(workspace: Workspace, ids: SomeReferences, *, reason: Reason | None = None) -> Forgotten:
    """Remove memories, documents, entities or links from every search and view. An entity takes the memories that
    are about it alone. update(restore) undoes it.

    Arguments:
        ids: Ids, names or titles
        reason: Kept in history
    """
    with workspace.write("forget", reason) as transaction:
        found = {reference: resolve.find_row(transaction, reference) for reference in ids}
        missing = [reference for reference, row in found.items() if row is None]
        notes = [hint for reference in missing[:3] if (hint := resolve.hint(transaction, reference))]
        rows = list({row.id: row for row in found.values() if row}.values())
        retired = retire(transaction, rows)
    if any(isinstance(row, Node) and row.path for row in rows):
        notes.append("The file is untouched. Ingest leaves it out until its page is restored.")

    def reply(count: int) -> Forgotten:
        left = {"forgotten": len(rows) - count, "missing": len(missing) - count}
        return Forgotten(
            forgotten=[row.id for row in rows[:count]],
            missing=[clip(reference, 100) for reference in missing[:count]],
            memories_retired=retired,
            omitted={name: number for name, number in left.items() if number > 0},
            notes=notes,
        )

    return fitted(reply, max(len(rows), len(missing)))


def retire(transaction: Transaction, rows: list[Node | Link]) -> int:
    """Forgets the rows, and the memories that this leaves about no entity. Returns how many of those there were."""
    for row in rows:
        if isinstance(row, Link) and row.wanted:
            path = transaction.unchecked_node(row.source).path
            remedy = f"Edit the file {path} and ingest it again." if path else "Edit that text with update."
            raise InvalidArgument(f"The link {row.id} stands in the text of {row.source}. {remedy}")
        transaction.put(row.forgotten())
    entities = [row.id for row in rows if isinstance(row, Node) and row.kind == "entity"]
    everywhere = transaction.readable_keys()  # a global entity has memories in any project
    affected = {
        each.id: entity for entity in entities for each in transaction.find(keys.by_subject(entity), spaces=everywhere)
    }
    retired = 0
    for memory in map(transaction.unchecked_node, affected):
        if transaction.may_change(memory) and not any(_is_live(transaction, each) for each in memory.about):
            transaction.put(memory.forgotten(along_with=affected[memory.id]))
            retired += 1
    return retired


def _is_live(transaction: Transaction, node_id: str) -> bool:
    node = transaction.unchecked_row(node_id)
    return node is not None and node.is_live(transaction.now)
