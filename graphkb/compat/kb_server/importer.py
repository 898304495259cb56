"""Importing mcp-kb-server's memories, documents, sources and links, each into the project that it had."""

from collections import Counter
from dataclasses import replace

from graphkb.compat.kb_server import addresses, links, tables, write
from graphkb.compat.kb_server.tables import OldDocument, OldLink, OldMemory, OldSource, OldWiki
from graphkb.files.sources import Extracted
from graphkb.model import ids, keys
from graphkb.model.access import GLOBAL, Space
from graphkb.model.ids import Kind
from graphkb.model.rows import Link, Node
from graphkb.operations import masking, projects
from graphkb.operations.edit import memories
from graphkb.operations.edit.links import create as create_link
from graphkb.operations.workspace import Workspace
from graphkb.store.transaction import Transaction
from graphkb.transfer.batches import Imported, in_batches, outcome
from graphkb.transfer.importer import Found, Importer


@masking.noted
def import_wiki(workspace: Workspace, found: Found) -> Imported:
    old = tables.read(found.tables or {})
    run = _Import(workspace.caller.space, old)
    in_batches(workspace, "Importing documents", old.documents, run.document)
    in_batches(workspace, "Importing sources", old.sources, run.source)
    in_batches(workspace, "Importing memories", old.memories, run.memory)
    in_batches(workspace, "Importing links", old.links, run.link)
    with workspace.write("import") as transaction:
        run.keep_numbers_used(transaction)
    named = [each.project or GLOBAL for part in (old.memories, old.documents, old.sources) for each in part]
    return outcome(workspace.as_(project=GLOBAL), "kb-server", run.counts, old.problems, named)


IMPORTER = Importer(
    recognises=lambda found: bool(found.tables and found.tables.keys() & {"memory", "kb_fts"}),
    run=import_wiki,
    file_names=("memory.sqlite", "kb.sqlite"),
    is_spread=True,  # each of the pair links into the other
    tables=("memory", "wiki_links", "kb_fts", "kb_meta", "sources"),
)


class _Import:
    def __init__(self, owner: Space, old: OldWiki) -> None:
        self.counts: Counter[str] = Counter()
        self._owner, self._highest = owner, old.highest_number
        self._nodes: dict[tuple[Kind, str], Node] = {}

    def document(self, transaction: Transaction, old: OldDocument) -> None:
        # Another store may have used the same number, so the title is part of the id.
        space = self._space(old.project)
        node_id = ids.derived("document", space, "imported", str(old.number), transaction.screen.text(old.title))
        node = Node(id=node_id, space=space, title=old.title, text=old.text, origin=old.origin)
        if not transaction.unchecked_row(node_id):
            number = old.number
            if transaction.unchecked_rows(keys.by_alias(keys.numbered(addresses.SCHEME, number))):
                number = transaction.next_number(addresses.SCHEME, above=self._highest)
                self.counts["renumbered"] += 1
            node = replace(node, aliases=(keys.numbered(addresses.SCHEME, number),))
        self._add(transaction, "documents", node, str(old.number))

    def source(self, transaction: Transaction, old: OldSource) -> None:
        blank = write.addressed("source", self._space(old.project), old.address)
        node = write.as_source(blank, old.name, old.type, Extracted(old.text), old.origin)
        node = replace(node, created_at=old.created_at, updated_at=old.created_at or 0, extra={"slug": old.slug})
        self._add(transaction, "sources", node, old.address)

    def memory(self, transaction: Transaction, old: OldMemory) -> None:
        space = self._space(old.project)
        if old.only_marks_project:
            if not projects.details(transaction, space):
                projects.record(transaction, space, declared=True)
            return
        node = write.as_memory(
            write.addressed("memory", space, old.address), old.text, old.scope, old.tags, old.expires_at
        )
        node = replace(node, created_at=old.created_at, updated_at=old.updated_at or old.created_at or 0)
        self._add(transaction, "memories", node, old.address)

    def link(self, transaction: Transaction, old: OldLink) -> None:
        space = self._space(old.project)
        source, target = (self._end(transaction, space, *end) for end in old.ends)
        made = links.blank(space, old.address, source, target, old.relation)
        self._add(transaction, "links", replace(made, created_at=old.created_at), old.address)

    def keep_numbers_used(self, transaction: Transaction) -> None:
        """A deleted document's number must not be given to a new one, or the old links would seem to point at that."""
        if self._highest and transaction.next_number(addresses.SCHEME) <= self._highest:
            holder = ids.derived("document", self._owner, "highest number", str(self._highest))
            aliases = (keys.numbered(addresses.SCHEME, self._highest),)
            transaction.put(Node(id=holder, space=self._owner, state="missing", aliases=aliases))

    def _space(self, project: str | None) -> Space:
        return self._owner._replace(project=project or GLOBAL)

    def _add(self, transaction: Transaction, counted: str, row: Node | Link, address: str) -> None:
        if isinstance(row, Node):
            self._nodes[row.kind, address] = row
        known = (before := transaction.unchecked_row(row.id)) is not None and not before.is_placeholder
        self.counts["known" if known else counted] += 1
        if known:
            return
        if isinstance(row, Link):
            create_link(transaction, row)
        elif row.kind == "memory":
            memories.create(transaction, row)
        else:
            transaction.put(row)

    def _end(self, transaction: Transaction, space: Space, kind: Kind, address: str) -> str:
        if (node := self._nodes.get((kind, address))) and node.space.project in (space.project, GLOBAL):
            return node.id
        # Here, a document of that number would be some other document.
        awaited = addresses.node_id(kind, space, f"imported {address}" if kind == "document" else address)
        return addresses.awaited(transaction, awaited, space, address)
