"""What is wrong with the graph, and the repairs that need no judgement."""

import json
import os
from dataclasses import replace
from pathlib import Path, PurePath
from typing import NamedTuple

from graphkb.model import ids, keys, times
from graphkb.model.rows import Link, Node, clip
from graphkb.operations import remember, text_links
from graphkb.operations.arguments import Offset, Positive
from graphkb.operations.declare import operation
from graphkb.operations.link import between_nodes
from graphkb.operations.results import Item, Quote, Result, fitted
from graphkb.operations.workspace import Workspace
from graphkb.rules import budget, gates
from graphkb.store.engine import Record
from graphkb.store.transaction import Transaction
from graphkb.store.view import View

STALE_DAYS = 90

_SMALLEST_FINDING_BYTES = 50
_GROUP_SHOWN = 50


class BrokenLink(Result):
    id: str
    source: str
    source_title: str = ""
    path: str = ""  # of the file that holds the link
    target: str
    type: str
    problem: str
    did_you_mean: list[str] = []


class Duplicates(Result):
    ids: list[str]  # oldest first
    text: str
    omitted: int = 0


class Conflict(Result):
    older: Quote
    newer: Quote


class Findings(Result):
    orphans: list[Item]
    broken_links: list[BrokenLink]
    stale_sources: list[Item]
    duplicates: list[Duplicates]
    conflicts: list[Conflict]
    totals: dict[str, int]
    fixed: dict[str, int] = {}
    next_offset: int | None = None
    remedies: dict[str, str] = {}


REMEDIES = {
    "orphans": "Connect each with link or update(about), or forget it.",
    "broken_links": "Correct the text that holds the link, create or restore the target, or forget a hand-made link.",
    "stale_sources": f"Unlinked and unchanged for {STALE_DAYS} days. Link each to what it supports, or forget it.",
    "duplicates": "Merge a group with remember(text, replaces=ids).",
    "conflicts": "Forget whichever is no longer true.",
}


class _Pair(NamedTuple):
    older: Record
    newer: Record
    relation: gates.Relation


@operation("changes")
def lint(
    workspace: Workspace, fix: bool = False, *, offset: Offset = 0, max_tokens: Positive = budget.DEFAULT_TOKENS
) -> Findings:
    """Check the graph's health. Lists unconnected nodes, broken links (with "did you mean"), stale sources, and
    memories that repeat or contradict each other. Changes nothing unless fix is set.

    Arguments:
        fix: Merge sure repeats, and move or drop broken hand-made links; can be undone
        offset: The reply's next_offset, for more findings
    """
    fixed = _fix(workspace) if fix else {}
    view = workspace.read()
    unconnected, broken, pairs = view.ask("unconnected"), view.ask("broken_links"), _lookalikes(view)
    orphans = [each for each in unconnected if ids.kind_of(each["id"]) != "source"]
    cutoff = view.now - STALE_DAYS * times.DAY
    stale = [each for each in unconnected if ids.kind_of(each["id"]) == "source" and each["updated_at"] < cutoff]
    groups = _groups([pair for pair in pairs if pair.relation != "conflict"])
    conflicts = [pair for pair in pairs if pair.relation == "conflict"]
    totals = dict(zip(REMEDIES, (len(orphans), len(broken), len(stale), len(groups), len(conflicts)), strict=True))
    most = min(max(totals.values()) - offset, max_tokens * budget.BYTES_PER_TOKEN // _SMALLEST_FINDING_BYTES + 1)
    explained = [_explain(workspace, view, each) for each in broken[offset : offset + most]]

    def reply(count: int) -> Findings:
        page = slice(offset, offset + count)
        more = offset + count < max(totals.values())
        return Findings(
            orphans=[Item.of(each) for each in orphans[page]],
            broken_links=explained[:count],
            stale_sources=[Item.of(each, time=times.iso(each["updated_at"])) for each in stale[page]],
            duplicates=groups[page],
            conflicts=[Conflict(older=_quote(pair.older), newer=_quote(pair.newer)) for pair in conflicts[page]],
            totals=totals,
            fixed=fixed,
            next_offset=offset + count if more else None,
            remedies={name: remedy for name, remedy in REMEDIES.items() if totals[name]},
        )

    return fitted(reply, most, max_tokens, least=1)


def _quote(record: Record) -> Quote:
    return Quote.of(record["id"], record["text"])


def _explain(workspace: Workspace, view: View, record: Record) -> BrokenLink:
    end = "target" if record["source_live"] else "source"
    state, wanted = record[f"{end}_state"], record["wanted"]
    # A forgotten memory's text stays out of every reply, so it goes by its id.
    named = record["target_live"] or ids.kind_of(record["target"]) != "memory"
    target = wanted or (record["target_title"] if named else record["target"])
    suggestions = [record[f"{end}_retired_by"]] if state == "replaced" else []
    problem = f"the {end} " + {"missing": "does not exist", "live": "has expired"}.get(state, f"was {state}")
    if wanted and record["source_path"] and PurePath(wanted).is_absolute():
        folder = PurePath(record["source_path"]).parent
        target = os.path.relpath(wanted, folder)
        if state == "missing" and workspace.may_reach(Path(wanted)) and os.path.isfile(wanted):
            problem = "the file exists but has not been ingested"
        else:
            near = [each for each in _near(view, Path(wanted).stem, record) if each.path]
            near.sort(key=lambda each: os.path.relpath(each.path, Path(wanted).parent).count(os.sep))
            suggestions = [os.path.relpath(each.path, folder) for each in near]
    elif wanted and not suggestions:
        name = keys.without_suffix(wanted)
        suggestions = [each.title for each in _near(view, name, record) or _near(view, PurePath(name).name, record)]
    return BrokenLink(
        id=record["id"],
        source=record["source"],
        source_title=clip(record["source_title"], 120) if record["source_live"] else "",
        path=record["source_path"] if record["source_live"] else "",
        target=clip(target, 200),
        type=record["type"],
        problem=problem,
        did_you_mean=[clip(each, 200) for each in dict.fromkeys(suggestions)][:3],
    )


def _near(view: View, name: str, record: Record) -> list[keys.Entry]:
    return [each for each in view.near(name) if each.id != record["source"]]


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
        Duplicates(ids=group[:_GROUP_SHOWN], text=_quote(records[group[0]]).text, omitted=len(group[_GROUP_SHOWN:]))
        for group in groups
    ]


def _fix(workspace: Workspace) -> dict[str, int]:
    repeats = [pair for pair in _lookalikes(workspace.read()) if pair.relation == "same"]
    with workspace.write("lint", "fixed by lint") as transaction:
        merged = sum(_merge(transaction, pair) for pair in repeats)
    with workspace.write("lint", "fixed by lint") as transaction:  # after the merges, so that their links move too
        broken = [
            link for each in transaction.ask("broken_links") if isinstance(link := transaction.row(each["id"]), Link)
        ]
        for link in broken:
            _mend(transaction, link)
        mended = sum(link.id in transaction.changes for link in broken)
    return {"duplicates": merged, "broken_links": mended}


def _merge(transaction: Transaction, pair: _Pair) -> bool:
    kept, repeat = transaction.node(pair.older["id"]), transaction.node(pair.newer["id"])
    if not (kept and repeat and kept.space == repeat.space and remember.same_subject(kept, repeat)):
        return False
    free = all(each.state == "live" and transaction.may_change(each) for each in (kept, repeat))
    if not free or gates.compare(kept.text, repeat.text) != "same":
        return False
    transaction.put(replace(remember.merged(kept, repeat), replaces=(*kept.replaces, repeat.id)))
    transaction.put(replace(repeat, state="replaced", retired_by=kept.id))
    return True


def _mend(transaction: Transaction, link: Link) -> None:
    """A hand-made link moves on to a replaced end's successor, and goes with a forgotten one."""
    if link.wanted:  # another node may answer to the name of one that has expired
        text_links.look_again(transaction, link)
        return
    source, target = (_successor(transaction, end) for end in (link.source, link.target))
    if not (source and target and transaction.may_change(link)) or "missing" in (source.state, target.state):
        return
    transaction.put(link.forgotten())
    if source.is_live(transaction.now) and target.is_live(transaction.now) and source.id != target.id:
        transaction.put(between_nodes(transaction, source, target.id, link.type))


def _successor(view: View, node_id: str) -> Node | None:
    node, seen = view.node(node_id), set()
    while node and node.state == "replaced" and node.id not in seen:
        seen.add(node.id)
        node = view.node(node.retired_by)
    return node
