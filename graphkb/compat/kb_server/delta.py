"""What has changed since a point in the journal."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from graphkb.model.rows import Link, Node
from graphkb.operations.checks.files import on_disk
from graphkb.operations.workspace import Workspace
from graphkb.store.bucket.cursor import Cursor
from graphkb.store.journal.journal import Change
from graphkb.store.view import View

How = Literal["added", "updated", "removed"]


class Changed(NamedTuple):
    how: How
    node: Node  # as it is now
    before: Node | Link | None = None  # as the baseline knew it


def since(view: View, baseline: Node) -> list[Changed]:
    """List the net change to each node since the baseline was last written, newest first. Expiry counts as removal."""
    then, start = baseline.updated_at, view.journal.position_of(baseline.id, view.position)
    later = view.journal.changes(start, view.position)
    news = [each for each in later if each.after.updated_at >= then or _was_synced(view, each.after, then)]
    if _was_synced(view, baseline, then + 1):
        news += _unknown_to(view, then, start)
    found: dict[str, Changed] = {}
    for before, node in {each.after.id: each for each in news}.values():
        if isinstance(node, Node) and view.caller.sees(node.space) and node.id != baseline.id:
            was, still = before is not None and before.is_live(then), node.is_live(view.now)
            if was or still:
                found[node.id] = Changed("removed" if not still else "updated" if was else "added", node, before)
    for record in view.ask("expired_since", since=then):
        if (expired := view.node(record["id"])) and expired.position <= start:
            found[expired.id] = Changed("removed", expired)
    return sorted(found.values(), key=lambda each: (-each.node.updated_at, -each.node.position))


def of_files(
    workspace: Workspace, view: View, baseline: Node, changed: list[Changed], root: Path, others: Iterable[str]
) -> list[tuple[How, str]]:
    """List the files that have changed since the baseline, named from the root where they lie under it.

    The journal tells of those that were ingested. For the rest, and for what is not ingested yet, the disk's times do.
    """

    def is_newer(path: Path) -> bool:
        with suppress(OSError):
            return path.stat().st_mtime_ns // 1000 > baseline.updated_at
        return False

    found: dict[Path, How] = {root / name: "updated" for name in others if is_newer(root / name)}
    found |= {Path(each.node.path): each.how for each in changed if each.node.path and _file_changed(*each)}
    for state, record in on_disk(workspace, view):
        if state == "gone":
            found[Path(record["path"])] = "removed"
        elif is_newer(path := Path(record["path"])):
            found.setdefault(path, "updated")
    return [
        (how, path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path))
        for path, how in sorted(found.items())
    ]


def _file_changed(how: How, node: Node, before: Node | Link | None) -> bool:
    """Tell whether a page's file changed. A page can be tagged or forgotten while its file stays as it was."""
    if how == "updated":
        return isinstance(before, Node) and before.digest != node.digest
    return how == "added" or not os.path.exists(node.path)


def _unknown_to(view: View, then: int, arrival: int) -> Iterator[Change]:
    """Yield what a baseline from another machine lacks: what was unsent here when it was written, or came since."""
    journal = view.journal
    cursor = Cursor.of(journal, written := min(journal.position_at(then), arrival))
    unsent = {row.id for sent in cursor.pending(journal, written) for row in sent.rows}
    for row_id in unsent | {row.id for _, row in journal.changes(written, arrival)}:
        position = last = journal.position_of(row_id, arrival)
        while (known := journal.latest(row_id, position)) and (
            known.updated_at > then or (position <= written and cursor.is_unsent(position))
        ):
            position = journal.position_of(row_id, position - 1)
        if position != last and (row := journal.latest(row_id, view.position)):
            yield Change(known, row)


def _was_synced(view: View, node: Node | Link, then: int) -> bool:
    """Tell whether an older change is news: it is if another machine made it, and not if it was only imported.

    A synced commit has the time of its arrival, and one from an export keeps its own.
    """
    commits = (commit for commit, _ in view.journal.versions(node.id, node.version, 1))
    return any(commit.time >= then and commit.action != "import" for commit in commits)
