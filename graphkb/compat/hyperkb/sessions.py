"""hkb_session."""

from collections import Counter
from typing import Literal

from graphkb.compat.hyperkb import health, views, wire
from graphkb.compat.hyperkb.wire import Line, Spelt, Top
from graphkb.operations.workspace import Workspace
from graphkb.profile import Json
from graphkb.store.view import View
from graphkb.topics import briefing, read, search
from graphkb.topics.model import Entry, split

_ANCHORING_HITS = 10
_DISTRIBUTED = ("type", "status", "author", "hostname")

tools = wire.tools()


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
        session = workspace.caller.session  # so that anchors end with their client
        if clear or topics:
            session["anchors"] = {} if clear else {phrase: _topics_found(workspace, phrase) for phrase in split(topics)}
        phrases = list(session.get("anchors", {}))
        return {"status": "ok", "anchors": phrases, "anchor_files": wire.anchored(workspace)}
    listed = views.named(workspace.read(), view)["files"] if view else None
    selection = wire.selection(domain, after, before, topics=listed, favoured=wire.anchored(workspace))
    if action == "review":
        return _review(workspace.read(), selection, top, group_by)
    echoed = {name: value for name, value in (("focus", focus), ("view", view)) if value}
    return _briefing(briefing.briefing(workspace, selection, top, focus)) | echoed


def _topics_found(workspace: Workspace, phrase: str) -> dict[str, float]:
    hits = search.find(workspace, phrase, read.Selection(), _ANCHORING_HITS)
    return {hit.entry.topic: round(hit.score, 4) for hit in reversed(hits)}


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
