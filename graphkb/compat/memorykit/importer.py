"""Importing MemoryKit's entries, entity graphs and settings, each into the project that it had."""

from collections import Counter, defaultdict
from dataclasses import replace

from graphkb.compat.memorykit import old_folders
from graphkb.compat.memorykit.old_folders import OldEdge, OldEntity, OldEntry
from graphkb.layers import entries, folders, policy, relations
from graphkb.model import ids
from graphkb.model.access import GLOBAL, Space
from graphkb.model.rows import Link, Node
from graphkb.operations import masking, projects
from graphkb.operations.edit import entities, links, memories
from graphkb.operations.workspace import Workspace
from graphkb.store.transaction import Transaction
from graphkb.transfer.batches import Imported, in_batches, outcome
from graphkb.transfer.importer import Found, Importer


@masking.noted
def import_layers(workspace: Workspace, found: Found) -> Imported:
    """A single project's folder goes into the caller's project, unless that is `global`."""
    scopes = old_folders.read(old_folders.locate(found.path) or found.path)
    counts: Counter[str] = Counter()
    names = [GLOBAL if scope.name is None else folders.project_name(scope.name) for scope in scopes]
    if GLOBAL not in names and workspace.caller.project != GLOBAL:
        names = [workspace.caller.project]
    for name, scope in zip(names, scopes, strict=True):
        there = workspace.as_(project=name)
        run = _Import(there.caller.space, counts)
        in_batches(there, "Importing entities", scope.entities, run.entity)
        in_batches(there, "Importing memories", scope.entries, run.entry)
        in_batches(there, "Importing relations", scope.edges, run.edge)
        with there.write("import") as transaction:
            details = {policy.IMPORTED: scope.settings, "declared": scope.is_initialized}
            projects.record(transaction, there.caller.space, **{key: each for key, each in details.items() if each})
    problems = [problem for scope in scopes for problem in scope.problems]
    return outcome(workspace.as_(project=names[0]), "memorykit", counts, problems, names)


IMPORTER = Importer(lambda found: old_folders.locate(found.path) is not None, import_layers)


class _Import:
    """Of one scope. Whatever the store has had, even if it was forgotten since, is left as it is."""

    def __init__(self, space: Space, counts: Counter[str]) -> None:
        self._space, self._counts = space, counts
        self._subjects: defaultdict[str, list[str]] = defaultdict(list)  # by old id, as is the next
        self._memories: dict[str, str] = {}
        self._seen: Counter[tuple[str, str]] = Counter()

    def entity(self, transaction: Transaction, old: OldEntity) -> None:
        entity_id, is_new = self._entity(transaction, old.name, old.type)
        self._counts["known"] += not is_new
        for entry_id in old.entry_ids:
            self._subjects[entry_id].append(entity_id)

    def entry(self, transaction: Transaction, old: OldEntry) -> None:
        created = old.labels.created or ""
        old_id = entries.natural_id(old.card.title, created)
        title, what = map(transaction.screen.text, (old.card.title, old.card.what))  # no id comes from a credential
        new_id = entries.natural_id(title, created)
        self._seen[new_id, what] += 1
        node_id = ids.derived("memory", self._space, new_id, what, str(self._seen[new_id, what]))
        self._memories.setdefault(old_id, node_id)
        if transaction.unchecked_row(node_id):
            self._counts["known"] += 1
            return
        node = Node(id=node_id, space=self._space, about=tuple(dict.fromkeys(self._subjects[old_id])))
        node = entries.labelled(entries.with_card(node, old.card), old.layer, old.file, old.labels)
        node = entries.with_id(transaction, node, title, created)
        memories.create(transaction, replace(node, updated_at=node.time))
        self._counts.update(memories=1, renumbered=int(entries.LayeredMemory(node).id != old_id))

    def edge(self, transaction: Transaction, old: OldEdge) -> None:
        source, target = (self._entity(transaction, name)[0] for name in (old.source, old.target))
        link = links.between(self._space, source, target, transaction.screen.text(old.type))
        known = transaction.unchecked_row(link.id)
        self._counts["known" if known else "relations"] += 1
        if isinstance(known, Link) and known.state != "live":
            return
        if memory := transaction.live(self._memories.get(old.entry_id, "")):
            transaction.put(links.stating(transaction, memory, link))
        else:
            links.create(transaction, link)

    def _entity(self, transaction: Transaction, name: str, type: str = "") -> tuple[str, bool]:
        name = transaction.screen.text(name)
        blank = entities.blank(self._space, name)
        if (known := transaction.unchecked_row(blank.id)) and known.state != "missing":
            return blank.id, False
        if ids.is_id(name):  # elsewhere, such a name would be taken as an id
            entity_id = entities.create(transaction, replace(blank, type=type)).id
        else:
            entity_id = relations.entity(transaction, self._space, name, type)
        self._counts["entities"] += entity_id == blank.id
        return entity_id, entity_id == blank.id
