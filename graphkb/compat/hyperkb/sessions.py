"""hkb_task, hkb_session and hkb_view."""

from collections import Counter
from typing import Literal

from graphkb.compat.hyperkb import anchors, entries, health, views, wire
from graphkb.compat.hyperkb.wire import Epoch, File, Files, Key, Line, Offset, Spelt, Text, Top
from graphkb.files import task_text
from graphkb.operations.workspace import Workspace
from graphkb.profile import Json
from graphkb.store.view import View
from graphkb.topics import briefing, read, tasks
from graphkb.topics.model import OPEN_STATUSES, Entry, split

_SUMMED = (*OPEN_STATUSES, "completed", "cancelled")
_DISTRIBUTED = ("type", "status", "author", "hostname")

tools = wire.tools()


@tools.add("changes")
def hkb_task(
    workspace: Workspace,
    action: Literal["list", "create", "update", "show"] = "list",
    title: Line = "",
    description: Text = "",
    file: File = "",
    epoch: Epoch = 0,
    priority: Line = "normal",
    blocked_by: Line = "",
    status: Line = "",
    note: Text = "",
    domain: Line = "",
    top: Top = 100,
    offset: Offset = 0,
    key: Key = "",
) -> Json:
    """List, create, update or show tasks. A task is an entry, known by its file and epoch.

    Arguments:
        file: For create, tasks.default unless given
        priority: low, normal, high or critical
        blocked_by: Such as tasks.default#1767607200
        status: For list, several joined by commas, or all; by default the open ones
        note: For update; added to the task's timeline
    """
    workspace = wire.signing(workspace)
    if action == "create":
        before = [name.strip("[] ") for name in split(blocked_by)]
        home, rank = file or tasks.DEFAULT_TOPIC, priority.lower() or "normal"
        return entries.appended(
            tasks.create(
                workspace, title, description, topic=home, priority=rank, depends_on=before, epoch=epoch, key=key
            )
        )
    if action == "list":
        statuses = None if status == "all" else split(status) or OPEN_STATUSES
        selection = wire.selection(
            domain, with_domain_itself=False, topics=[file] if file else None, archived=bool(file)
        )
        shown, counts = tasks.page(workspace.read(), selection, statuses, offset, top)
        has_more = offset + top < counts.total()
        return {
            "_summary": {name: counts[name] for name in _SUMMED},
            "tasks": [wire.shown(each, "epoch content file_name status tags") for each in shown],
            "total": counts.total(),
            "offset": offset,
            "has_more": has_more,
            "next_offset": offset + top if has_more else None,
        }
    wire.require(action, file=file, epoch=epoch)
    if action == "update":
        tasks.update(workspace, file, epoch, status, note, key)
        return {"status": "ok", "file": file, "epoch": epoch}
    entry = tasks.one(workspace.read(), file, epoch)
    task = task_text.read(entry.text)
    return wire.shown(entry, "file epoch status tags") | {
        "title": task.title,
        "description": task.description,
        "dependencies": tasks.dependencies(workspace.read(), entry),
        "timeline": [each._asdict() for each in task.timeline],
    }


@tools.add("reads")
def hkb_session(
    workspace: Workspace,
    action: Literal["briefing", "review", "anchor"] = "briefing",
    domain: Line = "",
    after: Spelt = "",
    before: Spelt = "",
    focus: Line = "",
    view: Line = "",
    top: Top = 10,
    group_by: Line = "file",
    topics: Line = "",
    clear: bool = False,
) -> Json:
    """Get a briefing to start from, review the newest entries, or anchor subjects so that searches favour them.

    Arguments:
        focus: For briefing: what relates to these words, instead of what is new
        view: Only the topics of this saved view
        group_by: For review: file, type or status
        topics: For anchor: phrases joined by commas; without any, shows the anchors
        clear: Drop the anchors
    """
    if action == "anchor":
        if clear or topics:
            anchors.replace(workspace, () if clear else split(topics))
        return {"status": "ok", "anchors": anchors.phrases(workspace), "anchor_files": anchors.topics(workspace)}
    listed = views.named(workspace.read(), view).topics if view else None
    selection = wire.selection(domain, after, before, topics=listed, favoured=anchors.topics(workspace))
    if action == "review":
        return _review(workspace.read(), selection, top, group_by)
    echoed = {name: value for name, value in (("focus", focus), ("view", view)) if value}
    return _briefing(briefing.briefing(workspace, selection, top, focus)) | echoed


@tools.add("changes")
def hkb_view(
    workspace: Workspace,
    action: Literal["list", "set"] = "list",
    name: Line = "",
    files: Files = [],  # noqa: B006 (pydantic copies it)
    description: Line = "",
) -> Json:
    """Save a named set of topic files for briefings, or list those that are saved."""

    def shown(saved: views.Saved) -> Json:
        return {"name": saved.name, "files": saved.topics, "description": saved.description}

    if action == "set":
        return {"status": "ok"} | shown(views.save(wire.signing(workspace), name, files, description))
    if name:
        return shown(views.named(workspace.read(), name))
    every = views.every(workspace.read())
    return {"views": list(map(shown, every)), "count": len(every)}


def _briefing(found: briefing.Briefing) -> Json:
    def item(entry: Entry, score: float | None) -> Json:
        relevance = {} if score is None else {"relevance": round(score, 4)}
        return wire.shown(entry, "epoch preview type tags author hostname") | relevance

    def file(sized: read.Sized) -> Json:
        header = {"name": sized.topic.name, "description": sized.topic.description}
        return header | {"entry_count": sized.entries, "latest_epoch": sized.latest}

    return {
        "summary": {
            "total_files": len(found.topics),
            "total_entries": sum(each.entries for each in found.topics),
            "recent_entry_count": len(found.entries),
            "open_task_count": found.open_tasks,
            "provenance": {"authors": found.authors, "hostnames": found.hostnames},
        },
        "health_hints": {
            "issues": sum(len(each.details) for each in found.findings),
            "highlights": [f"{each.check}: {len(each.details)}" for each in found.findings],
            "detail": "hkb_health lists them, with their remedies." if found.findings else "",
        },
        "update_available": "",
        "recent_activity": wire.grouped((entry.topic, item(entry, score)) for entry, score in found.entries),
        "open_tasks": [wire.shown(each, "epoch file_name preview status tags") for each in found.tasks],
        "files": list(map(file, found.topics)),
    }


def _review(view: View, selection: read.Selection, most: int, group_by: str) -> Json:
    """Look back over the newest entries, whatever their status."""
    newest = read.newest(view, selection, most)
    untagged = [wire.shown(each, "file epoch") for each in newest if not each.node.tags]
    stale = [wire.shown(each, "file epoch") for each in newest if health.is_stale(each.status, each.epoch, view.now)]
    group_by = group_by if group_by in ("type", "status") else "file"
    items = [wire.shown(each, "epoch preview status type tags file author hostname") for each in newest]
    groups, epochs = wire.grouped((each[group_by], each) for each in items), [each.epoch for each in newest]
    return {
        "summary": {
            "total_entries": len(items),
            "groups": len(groups),
            "time_range": {"earliest": min(epochs, default=None), "latest": max(epochs, default=None)},
        },
        f"entries_by_{group_by}": groups,
        "diagnostics": {
            "untagged_count": len(untagged),
            "untagged": untagged,
            "stale_active_count": len(stale),
            "stale_active": stale,
            "potential_duplicates": [
                wire.shown(group[0], "file preview") | {"epochs": sorted(each.epoch for each in group)}
                for group in health.repeats(newest, lambda each: (each.topic, each.text))
            ],
        },
    } | {f"{name}_distribution": Counter(each[name] or "unknown" for each in items) for name in _DISTRIBUTED}
