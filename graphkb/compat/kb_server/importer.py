"""Importing mcp-kb-server's memories, documents, sources and links, each into the project that it had."""

from dataclasses import replace

from graphkb.compat.kb_server import links, read
from graphkb.compat.kb_server.tables import OldLink, OldWiki
from graphkb.model import ids, keys
from graphkb.model.access import GLOBAL, Space
from graphkb.model.ids import Kind
from graphkb.model.rows import Node
from graphkb.operations import addresses, masking, projects
from graphkb.operations.edit import memories
from graphkb.operations.edit.links import create as create_link
from graphkb.operations.workspace import Workspace
from graphkb.store.transaction import Transaction
from graphkb.transfer.imports import Found, Imported, Importer, Run, in_batches


@masking.noted
def import_wiki(workspace: Workspace, found: Found) -> Imported:
    run = _Import(workspace.as_(project=GLOBAL))
    old = OldWiki(found.tables or {}, workspace.caller.space, run.screen)
    run.problems += old.problems
    run.highest[keys.DOCUMENTS] = highest = old.highest_number()
    for name, nodes in (("documents", old.documents), ("sources", old.sources), ("memories", old.memories)):
        in_batches(workspace, f"Importing {name}", nodes, run.node)
    in_batches(workspace, "Importing links", old.links, run.link)
    with workspace.write("import") as transaction:
        _keep_used(transaction, highest)
    return run.result("kb-server")


IMPORTER = Importer(
    recognises=lambda found: bool(found.tables and found.tables.keys() & {"memory", "kb_fts"}),
    run=import_wiki,
    file_names=("memory.sqlite", "kb.sqlite"),
    is_spread=True,  # each of the pair links into the other
    tables=("memory", "wiki_links", "kb_fts", "kb_meta", "sources"),
)


def _keep_used(transaction: Transaction, highest: int) -> None:
    """Keep a deleted document's number from a new one, at which the old links would seem to point."""
    if highest and transaction.next_number(keys.DOCUMENTS) <= highest:
        space, aliases = transaction.caller.space, (keys.numbered(keys.DOCUMENTS, highest),)
        holder = ids.derived("document", space, "highest number", str(highest))
        transaction.put(Node(id=holder, space=space, state="missing", aliases=aliases))


class _Import(Run):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._nodes: dict[tuple[Kind, str], Node] = {}  # by their old addresses

    def node(self, transaction: Transaction, node: Node) -> None:
        self.projects.add(node.space.project)
        if (read.scope_of(node), node.text) == ("system", "_project_init_"):  # it only marks a project
            if not projects.details(transaction, node.space):
                projects.record(transaction, node.space, declared=True)
            return
        address = addresses.of(node)
        self._nodes[node.kind, address] = node
        if not self.is_new(transaction, node):
            return
        if node.kind == "memory":
            memories.create(transaction, node)
        elif node.kind == "document":
            number = self.number(transaction, keys.DOCUMENTS, int(address))
            transaction.put(replace(node, aliases=(keys.numbered(keys.DOCUMENTS, number),)))
        else:
            transaction.put(node)

    def link(self, transaction: Transaction, old: OldLink) -> None:
        source, target = (self._end(transaction, old.space, *end) for end in old.ends)
        link = links.blank(old.space, old.address, source, target, old.relation)
        if self.is_new(transaction, link):
            create_link(transaction, replace(link, created_at=old.created_at))

    def _end(self, transaction: Transaction, space: Space, kind: Kind, address: str) -> str:
        if (node := self._nodes.get((kind, address))) and node.space.project in (space.project, GLOBAL):
            return node.id
        # Here, a document of that number would be some other document.
        awaited = ids.addressed(kind, space, f"imported {address}" if kind == "document" else address)
        return links.awaited(transaction, awaited, space, address)
