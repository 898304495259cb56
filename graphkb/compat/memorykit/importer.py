"""Importing MemoryKit's entries, entity graphs and settings, each into the project that it had."""

from collections import Counter, defaultdict
from dataclasses import replace

from graphkb.compat.memorykit import old_folders
from graphkb.compat.memorykit.old_folders import OldEdge, OldEntity, OldEntry, OldScope
from graphkb.layers import entries, folders, policy, relations
from graphkb.model import ids
from graphkb.model.access import GLOBAL
from graphkb.model.rows import Link, Node
from graphkb.operations import masking, projects
from graphkb.operations.edit import entities, links, memories
from graphkb.operations.workspace import Workspace
from graphkb.store.transaction import Transaction
from graphkb.transfer.imports import Found, Imported, Importer, Run, in_batches


@masking.noted
def import_layers(workspace: Workspace, found: Found) -> Imported:
    """Import each scope. A single project's folder goes into the caller's project, unless that is `global`."""
    scopes = old_folders.read(old_folders.locate(found.path) or found.path)
    names = [GLOBAL if scope.name is None else folders.project_name(scope.name) for scope in scopes]
    if GLOBAL not in names and workspace.caller.project != GLOBAL:
        names = [workspace.caller.project]
    run = _Import(workspace.as_(project=names[0]))
    for name, scope in zip(names, scopes, strict=True):
        run.scope(workspace.as_(project=name), scope)
    return run.result("memorykit")


IMPORTER = Importer(lambda found: old_folders.locate(found.path) is not None, import_layers)


class _Import(Run):
    """Whatever the store has had, even if it was forgotten since, is left as it is."""

    def scope(self, workspace: Workspace, old: OldScope) -> None:
        self.problems += old.problems
        self.projects.add(workspace.caller.project)
        self._space = workspace.caller.space
        self._subjects: defaultdict[str, list[str]] = defaultdict(list)  # by old id, as is the next
        self._memories: dict[str, str] = {}
        self._seen: Counter[tuple[str, str]] = Counter()
        in_batches(workspace, "Importing entities", old.entities, self.entity)
        in_batches(workspace, "Importing memories", old.entries, self.entry)
        in_batches(workspace, "Importing relations", old.edges, self.edge)
        with workspace.write("import") as transaction:
            details = {policy.IMPORTED: old.settings, "declared": old.is_initialized}
            projects.record(transaction, self._space, **{key: each for key, each in details.items() if each})

    def entity(self, transaction: Transaction, old: OldEntity) -> None:
        entity_id, is_new = self._entity(transaction, old.name, old.type)
        self.counts["known"] += not is_new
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
        node = Node(id=node_id, space=self._space, about=tuple(dict.fromkeys(self._subjects[old_id])))
        if not self.is_new(transaction, node):
            return
        node = entries.labelled(entries.with_card(node, old.card), old.layer, old.file, old.labels)
        node = entries.with_id(transaction, node, title, created)
        memories.create(transaction, replace(node, updated_at=node.time))
        self.counts["renumbered"] += entries.LayeredMemory(node).id != old_id

    def edge(self, transaction: Transaction, old: OldEdge) -> None:
        source, target = (self._entity(transaction, name)[0] for name in (old.source, old.target))
        link = links.between(self._space, source, target, transaction.screen.text(old.type))
        known = transaction.unchecked_row(link.id)
        self.counts["known" if known else "relations"] += 1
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
        self.counts["entities"] += entity_id == blank.id
        return entity_id, entity_id == blank.id
