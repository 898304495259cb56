"""Memories that repeat or contradict each other."""

import json
from dataclasses import replace
from typing import NamedTuple

from graphkb.operations import gating, remember
from graphkb.operations.results import Quote, Result
from graphkb.operations.workspace import Workspace
from graphkb.rules import gates
from graphkb.store.engine import Record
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
    older: Record
    newer: Record
    relation: gates.Relation


def find(view: View) -> tuple[list[Duplicates], list[Conflict]]:
    pairs = _lookalikes(view)
    conflicts = [
        Conflict(older=_quote(older), newer=_quote(newer), remedy="Forget whichever is no longer true.")
        for older, newer, relation in pairs
        if relation == "conflict"
    ]
    return _groups([pair for pair in pairs if pair.relation != "conflict"]), conflicts


def fix(workspace: Workspace) -> int:
    repeats = [pair for pair in _lookalikes(workspace.read()) if pair.relation == "same"]
    with workspace.write("lint", "fixed by lint") as transaction:
        return sum(_merge(transaction, pair) for pair in repeats)


def _quote(record: Record) -> Quote:
    return Quote.of(record["id"], record["text"])


def _lookalikes(view: View) -> list[_Pair]:
    """The pairs that were pointed out when the newer was written, if both are live and still stand so."""
    flagged = view.ask("memories_with_lookalikes")
    live = {each["id"]: each for each in view.ask("memory_texts", longest=gates.LONGEST_COMPARED)} if flagged else {}
    return [
        _Pair(live[older], newer, relation)
        for newer in flagged
        for older in json.loads(newer["lookalikes"])
        if older in live and (relation := gates.compare(live[older]["text"], newer["text"]))
    ]


def _groups(pairs: list[_Pair]) -> list[Duplicates]:
    if not pairs:
        return []
    import networkx

    records = {record["id"]: record for pair in pairs for record in (pair.older, pair.newer)}
    groups = [
        sorted(group, key=lambda memory_id: records[memory_id]["position"])
        for group in networkx.connected_components(
            networkx.Graph((pair.older["id"], pair.newer["id"]) for pair in pairs)
        )
    ]
    return [
        Duplicates(
            ids=group[:_GROUP_SHOWN],
            text=_quote(records[group[0]]).text,
            omitted=len(group[_GROUP_SHOWN:]),
            remedy="Merge them with remember(text, replaces=ids).",
        )
        for group in groups
    ]


def _merge(transaction: Transaction, pair: _Pair) -> bool:
    kept, repeat = transaction.node(pair.older["id"]), transaction.node(pair.newer["id"])
    if not (kept and repeat and kept.space == repeat.space and gating.same_subject(kept, repeat)):
        return False
    free = all(each.state == "live" and transaction.may_change(each) for each in (kept, repeat))
    if not free or gates.compare(kept.text, repeat.text) != "same":
        return False
    transaction.put(replace(remember.merged(kept, repeat), replaces=(*kept.replaces, repeat.id)))
    transaction.put(replace(repeat, state="replaced", retired_by=kept.id))
    return True
