"""Importing another server's store. Ids follow from the content, so a second run adds nothing and undoes nothing."""

import hashlib
import logging
import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from graphkb.errors import InvalidArgument, NotFound, quote
from graphkb.formats import old_stores
from graphkb.model import ids, keys
from graphkb.model.access import Space
from graphkb.model.entity_graph import OldEntity, OldObservation, OldRelation, OldStore, Provenance
from graphkb.model.rows import Node
from graphkb.operations import entities, link
from graphkb.operations.entity_graph import observations, write
from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace
from graphkb.store import foreign
from graphkb.store.transaction import Transaction

FILE_NAMES = ("memory.db", "memory.jsonl", "memory.json")
BATCH = 1_000

T = TypeVar("T")

log = logging.getLogger("graphkb")


class Imported(Result):
    format: str
    project: str
    agent: str  # that owns the rows for which the file names none
    entities: int
    observations: int
    relations: int
    comments: int
    known: int  # records that the store had already
    renumbered: int = 0  # ids that were taken, and gave way to new ones
    problems: list[str] = []


def import_store(workspace: Workspace, path: str | os.PathLike[str], *, tags: bool | None = None) -> Imported:
    """Rows keep the agent and user that the file gives them. Those without any become the caller's.

    `tags` says whether observations such as `authored_by:x` name owners. If it is None, the content decides.
    """
    old = _read(workspace, _file(workspace.path(os.fspath(path))), tags)
    workspace = replace(workspace, caller=replace(workspace.caller, every_owner=True, with_global=False))
    run = _Import(workspace.caller.space, old)
    _in_batches(workspace, "Importing entities", list(old.entities.values()), run.entity)
    # Of a relation's lives, the one that still lasts comes first, and decides.
    relations = sorted(old.relations, key=lambda each: each.retirement is not None)
    _in_batches(workspace, "Importing relations", relations, run.relation)
    counts = {
        name: run.counts[name] for name in ("entities", "observations", "relations", "comments", "known", "renumbered")
    }
    return Imported(
        format=old.format,
        project=workspace.caller.project,
        agent=workspace.caller.agent,
        problems=old.problems,
        **counts,
    )


def import_once(workspace: Workspace, path: Path, *, tags: bool) -> None:
    """For a server's first start. From then on the store is the truth, and the file is not read again."""
    name = hashlib.blake2b(os.fsencode(f"{workspace.caller.space.key} {path}"), digest_size=8).hexdigest()
    with workspace.store.cache.lock("import"):
        mark = workspace.store.cache.folder("imported") / name
        if not mark.exists() and os.path.isfile(path):
            result = import_store(replace(workspace, allowed_paths=None), path, tags=tags)
            log.warning("Imported %d entities from %s into %s", result.entities, path, workspace.store.path)
            for problem in result.problems:
                log.warning("Not imported from %s: %s", path, problem)
            mark.touch()


def _file(path: Path) -> Path:
    found = [path / name for name in FILE_NAMES if (path / name).is_file()] if os.path.isdir(path) else [path]
    if len(found) > 1:
        raise InvalidArgument(f"{path} holds {' and '.join(each.name for each in found)}. Name the file to import.")
    if not (found and os.path.isfile(found[0])):
        raise NotFound(f"There is no memory file at {quote(str(path), 300)}. Give a file such as {FILE_NAMES[1]}.")
    return found[0]


def _read(workspace: Workspace, path: Path, tags: bool | None) -> OldStore:
    if path.is_relative_to(workspace.store.path) and path.name.startswith(workspace.store.journal.path.name):
        raise InvalidArgument(f"{path} is this store's own journal. Give another server's memory file.")
    with path.open("rb") as file:
        start = file.read(len(foreign.SIGNATURE))
        if start != foreign.SIGNATURE:
            return old_stores.from_json(start + file.read(), str(path), tags=tags)
    return old_stores.from_tables(foreign.read_tables(path, old_stores.TABLES, workspace.store.cache), str(path))


def _in_batches(workspace: Workspace, doing: str, items: Sequence[T], add: Callable[[Transaction, T], None]) -> None:
    for start in range(0, len(items), BATCH):
        with workspace.write("import") as transaction:
            for item in items[start : start + BATCH]:
                add(transaction, item)
        workspace.report(doing, min(start + BATCH, len(items)), len(items))


def _ending(old: Provenance) -> dict[str, Any]:
    return {"state": "forgotten" if old.retirement else "live", "retirement": old.retirement}


class _Import:
    def __init__(self, home: Space, old: OldStore) -> None:
        self.counts: Counter[str] = Counter()
        self._home, self._old = home, old
        observed = [each for entity in old.entities.values() for each in entity.observations]
        # A number that is taken gives way to one above all that are still to come.
        self._highest = {
            "entity": max((each.number or 0 for each in old.entities.values()), default=0),
            "observation": max((each.number or 0 for each in observed), default=0),
            "comment": max((comment.number for each in observed for comment in each.comments), default=0),
        }

    def entity(self, transaction: Transaction, old: OldEntity) -> None:
        blank = self._blank(old.name)
        memory_ids = [self._memory_id(blank, each) for each in old.observations]
        fresh = {at: each for at, each in zip(memory_ids, old.observations, strict=True) if not transaction.stored(at)}
        entity = transaction.node(blank.id)
        if entity and fresh:  # some may have been written by hand, and perhaps deleted since
            present = {each.text for each in observations.ever_of(transaction, entity)}
            fresh = {at: each for at, each in fresh.items() if each.number is not None or each.text not in present}
        # An entity that was forgotten here stays so, unless the file has news about it.
        if entity is None or (entity.state != "live" and any(not each.retirement for each in fresh.values())):
            made = replace(
                blank, type=old.type, aliases=self._alias(transaction, "entity", old.number), **self._stamps(old)
            )
            entities.create(transaction, made)
            self.counts["entities"] += 1
        else:
            self.counts["known"] += 1
        self.counts["known"] += len(old.observations) - len(fresh)
        by_number = {each.number: at for at, each in zip(memory_ids, old.observations, strict=True) if each.number}
        successors = {each.replaces: at for at, each in zip(memory_ids, old.observations, strict=True) if each.replaces}
        for memory_id, each in zip(memory_ids, old.observations, strict=True):
            ending = _ending(each)
            if each.retirement and each.number in successors:
                ending |= {"state": "replaced", "retired_by": successors[each.number]}
            elif old.retirement and each.retirement and each.retirement.time == old.retirement.time:
                ending["retired_by"] = blank.id
            if memory_id not in fresh:
                # It has ended in the file since the last import. That holds here too, unless it was changed here.
                if each.retirement and (known := transaction.node(memory_id)) and known.version == 1:
                    transaction.put(replace(known, **ending))
                continue
            memory = Node(
                id=memory_id, space=blank.space, text=each.text, about=(blank.id,), **self._stamps(each) | ending
            )
            earlier = (by_number[each.replaces],) if each.replaces and each.replaces in by_number else ()
            memory = replace(memory, replaces=earlier, aliases=self._alias(transaction, "observation", each.number))
            comments = [
                note._replace(number=self._number(transaction, "comment", note.number)) for note in each.comments
            ]
            transaction.put(observations.with_comments(memory, comments))
            self.counts.update(observations=1, comments=len(comments))

    def relation(self, transaction: Transaction, old: OldRelation) -> None:
        source, target = self._blank(old.source), self._blank(old.target)
        made = link.between_nodes(transaction, source, target.id, old.type)
        if transaction.stored(made.id):
            self.counts["known"] += 1
            return
        for end in (source, target):
            if end.title not in self._old.entities and not transaction.stored(end.id):
                write.awaited(transaction, end)
        transaction.put(replace(made, **self._stamps(old)))
        self.counts["relations"] += 1

    def _blank(self, name: str) -> Node:
        old = self._old.entities.get(name)
        owned = self._home._replace(agent=old.agent or self._home.agent, user=old.user) if old else self._home
        return entities.blank(owned, name)

    def _memory_id(self, entity: Node, old: OldObservation) -> str:
        return ids.derived("memory", entity.space, entity.id, old.text, str(old.number or ""))

    def _stamps(self, old: Provenance) -> dict[str, Any]:
        return _ending(old) | {
            "author": old.agent,
            "contributor": (old.agent or self._home.agent, old.user),
            "created_at": old.created_at,
        }

    def _alias(self, transaction: Transaction, scheme: str, number: int | None) -> tuple[str, ...]:
        return () if number is None else (keys.numbered(scheme, self._number(transaction, scheme, number)),)

    def _number(self, transaction: Transaction, scheme: str, number: int) -> int:
        if not transaction.rows(keys.by_alias(keys.numbered(scheme, number))):
            return number
        self.counts["renumbered"] += 1
        return transaction.next_number(scheme, above=self._highest[scheme])
