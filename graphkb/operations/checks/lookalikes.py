"""Memories that repeat or contradict each other."""

from dataclasses import replace
from typing import NamedTuple

from graphkb import gates
from graphkb.gates import gating
from graphkb.model.rows import Node
from graphkb.operations import remember
from graphkb.operations.results import Quote, Result
from graphkb.operations.workspace import Workspace
from graphkb.store.transaction import Transaction
from graphkb.store.view import View

_GROUP_SHOWN = 50


class Duplicates(Result):
    ids: list[str]  # oldest first
    text: str
    omitted: int = 0
    remedy: str


class Conflict(Result):
    older: Quote
    newer: Quote
    remedy: str


class _Pair(NamedTuple):
    older: Node
    newer: Node
    relation: gates.Relation


def find(view: View) -> tuple[list[Duplicates], list[Conflict]]:
    pairs = _lookalikes(view)
    conflicts = [
        Conflict(
            older=Quote.of(older.id, older.text),
            newer=Quote.of(newer.id, newer.text),
            remedy=f'Forget whichever is no longer true, such as with forget(ids=["{older.id}"]).',
        )
        for older, newer, relation in pairs
        if relation == "conflict"
    ]
    return _groups([pair for pair in pairs if pair.relation != "conflict"]), conflicts


def fix(workspace: Workspace, *, likely_too: bool = False) -> int:
    wanted = ("same", "similar") if likely_too else ("same",)
    repeats = [pair for pair in _lookalikes(workspace.read()) if pair.relation in wanted]
    with workspace.write("lint", "fixed by lint") as transaction:
        return sum(_merge(transaction, pair, wanted) for pair in repeats)


def _lookalikes(view: View) -> list[_Pair]:
    """The pairs that were pointed out when the newer was written, if both are live and still stand so."""
    flagged = (view.live(each["id"]) for each in view.ask("memories_with_lookalikes"))
    return [
        _Pair(older, newer, relation)
        for newer in filter(None, flagged)
        for note in newer.lookalikes
        if (older := view.live(gating.noted_id(note))) and (relation := gating.current_relation(note, older, newer))
    ]


def _groups(pairs: list[_Pair]) -> list[Duplicates]:
    if not pairs:
        return []
    import networkx

    memories = {memory.id: memory for pair in pairs for memory in (pair.older, pair.newer)}
    groups = [
        sorted(group, key=lambda memory_id: memories[memory_id].position)
        for group in networkx.connected_components(networkx.Graph((pair.older.id, pair.newer.id) for pair in pairs))
    ]
    return [
        Duplicates(
            ids=group[:_GROUP_SHOWN],
            text=Quote.of(group[0], memories[group[0]].text).text,
            omitted=len(group[_GROUP_SHOWN:]),
            remedy="Merge them with remember(text, replaces=ids), or every group with lint(merge_similar).",
        )
        for group in groups
    ]


def _merge(transaction: Transaction, pair: _Pair, wanted: tuple[str, ...]) -> bool:
    """The older is kept, unless the newer says more."""
    kept, repeat = _survivor(transaction, pair.older.id), _survivor(transaction, pair.newer.id)
    if not (kept and repeat and kept != repeat and kept.space == repeat.space and gating.same_subject(kept, repeat)):
        return False
    # Likeness is not transitive, so a memory that has taken another's place is compared afresh.
    unchanged = (kept.text, repeat.text) == (pair.older.text, pair.newer.text)
    relation = pair.relation if unchanged else gates.compare(kept.text, repeat.text)
    if relation not in wanted or not all(map(transaction.may_change, (kept, repeat))):
        return False
    if relation == "similar" and gates.substance(repeat.text) > gates.substance(kept.text):
        kept, repeat = repeat, kept
    transaction.put(replace(remember.merged(kept, repeat), replaces=(*kept.replaces, repeat.id)))
    transaction.put(replace(repeat, state="replaced", retired_by=kept.id))
    return True


def _survivor(transaction: Transaction, memory_id: str) -> Node | None:
    """The memory, or the one that it was merged into earlier in this transaction."""
    memory = transaction.node(memory_id)
    while memory and memory.state == "replaced" and memory.id in transaction.changes:
        memory = transaction.node(memory.retired_by)
    return memory if memory and memory.is_live(transaction.now) else None
