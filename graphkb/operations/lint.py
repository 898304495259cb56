"""What is wrong with the graph, and the repairs that need no judgement."""

from collections.abc import Sized

from graphkb.model import ids, times
from graphkb.operations import masking
from graphkb.operations.arguments import Offset, Positive
from graphkb.operations.checks import broken, files, lookalikes, secrets, unlinked
from graphkb.operations.checks.secrets import Secret
from graphkb.operations.declare import operation
from graphkb.operations.results import Item, Result, fitted
from graphkb.operations.workspace import Workspace
from graphkb.store.view import View, in_stored_order
from graphkb.text import budget

STALE_DAYS = 90
KINDS = (
    "orphans",
    "broken_links",
    "stale_sources",
    "changed_files",
    "unlinked_mentions",
    "duplicates",
    "conflicts",
    "secrets",
)

_SMALLEST_FINDING_BYTES = 80
_CONNECT = "Link it to what it concerns, or forget it."


class Unconnected(Item):
    remedy: str


class Findings(Result):
    orphans: list[Unconnected]
    broken_links: list[broken.BrokenLink]
    stale_sources: list[Unconnected]
    changed_files: list[files.ChangedFile]
    unlinked_mentions: list[unlinked.UnlinkedMention]
    duplicates: list[lookalikes.Duplicates]
    conflicts: list[lookalikes.Conflict]
    secrets: list[Secret]
    totals: dict[str, int]
    fixed: dict[str, int] = {}
    next_offset: int | None = None
    note: str = ""
    notes: list[str] = []

    _list_column = "finding"


@operation("changes")
def lint(
    workspace: Workspace,
    fix: bool = False,
    *,
    merge_similar: bool = False,
    offset: Offset = 0,
    max_tokens: Positive = budget.DEFAULT_TOKENS,
) -> Findings:
    """Check the graph's health. Lists unconnected nodes, broken links, stale sources, changed files, unlinked mentions,
    stored secrets, and memories that repeat or contradict each other, each with its remedy. Changes nothing unless
    asked.

    Arguments:
        fix: Merge sure repeats, reread changed files, and move or drop broken hand-made links; can be undone
        merge_similar: Do as fix, and merge likely repeats too
        offset: The reply's next_offset, for more findings
    """
    fixed = {}
    if fix or merge_similar:
        fixed["changed_files"] = files.fix(workspace)
        fixed["duplicates"] = lookalikes.fix(workspace, likely_too=merge_similar)
        fixed["broken_links"] = broken.fix(workspace)  # last, so that the links of merged memories move too
    view = workspace.read()
    unconnected, dead_ends = in_stored_order(view.ask("unconnected")), in_stored_order(view.ask("broken_links"))
    orphans = [each for each in unconnected if ids.kind_of(each["id"]) != "source"]
    cutoff = view.now - STALE_DAYS * times.DAY
    stale = [each for each in unconnected if ids.kind_of(each["id"]) == "source" and each["updated_at"] < cutoff]
    changed, mentions = files.find(workspace, view), unlinked.find(view)
    duplicates, conflicts = lookalikes.find(view)
    held = secrets.find(workspace, view)
    found: tuple[Sized, ...] = (orphans, dead_ends, stale, changed, mentions.found, duplicates, conflicts, held)
    totals = {name: len(each) for name, each in zip(KINDS, found, strict=True)}
    most = min(max(totals.values()) - offset, max_tokens * budget.BYTES_PER_TOKEN // _SMALLEST_FINDING_BYTES + 1)
    shown = slice(offset, offset + most)
    explained = [broken.explain(workspace, view, each) for each in dead_ends[shown]]
    lone = [_unconnected(view, each["id"]) for each in orphans[shown]]
    old = [_unconnected(view, each["id"], time=times.iso(each["updated_at"])) for each in stale[shown]]

    def reply(count: int) -> Findings:
        page = slice(offset, offset + count)
        return Findings(
            orphans=lone[:count],
            broken_links=explained[:count],
            stale_sources=old[:count],
            changed_files=changed[page],
            unlinked_mentions=mentions.found[page],
            duplicates=duplicates[page],
            conflicts=conflicts[page],
            secrets=held[page],
            totals=totals,
            fixed=fixed,
            next_offset=offset + count if offset + count < max(totals.values()) else None,
            note=mentions.note,
        )

    return masking.concealed(view, fitted(reply, most, max_tokens, least=1))


def _unconnected(view: View, node_id: str, time: str = "") -> Unconnected:
    node = view.unchecked_node(node_id)
    return Unconnected.of({"id": node.id, "title": node.label, "path": node.path}, time=time, remedy=_CONNECT)
