"""Where things stand among the topics: what is new, what is open and what is amiss."""

import json
from dataclasses import replace
from typing import Any, NamedTuple

from graphkb.model import topics
from graphkb.operations.workspace import Workspace
from graphkb.store.graph.engine import Record
from graphkb.store.graph.queries import NO_LIMIT
from graphkb.store.view import View
from graphkb.topics import read, search
from graphkb.topics.model import OPEN_STATUSES, Entry

_TASKS = 20

Detail = dict[str, Any]


class Finding(NamedTuple):
    check: str
    details: list[Detail]


class Briefing(NamedTuple):
    topics: list[read.Sized]  # the most recently written first
    entries: list[tuple[Entry, float | None]]  # the newest or, with a focus, the best with their scores
    tasks: list[Entry]
    open_tasks: int
    authors: list[str]
    hostnames: list[str]
    findings: list[Finding]


def briefing(workspace: Workspace, selection: read.Selection, most: int, focus: str = "") -> Briefing:
    view = workspace.read()
    sizes = read.sized(view)
    entries: list[tuple[Entry, float | None]]
    if focus.strip():
        entries = [(hit.entry, hit.score) for hit in search.find(workspace, focus, selection, most)]
        every, _ = read.tasks(view, selection, OPEN_STATUSES, 0, NO_LIMIT)
        open_ = [task for task in every if focus.strip().lower() in f"{task.text}\n{task.tags}".lower()]
        count = len(open_)
    else:
        entries = [(entry, None) for entry in read.newest(view, replace(selection, status="active"), most)]
        open_, statuses = read.tasks(view, selection, OPEN_STATUSES, 0, _TASKS)
        count = statuses.total()
    covered = [each for each in sizes if selection.covers(each.topic.name)]
    signed = list(map(json.loads, set[str]().union(*(each.provenances for each in covered))))
    return Briefing(
        sorted(covered, key=lambda each: -(each.latest or 0)),
        entries,
        open_[:_TASKS],
        count,
        sorted({author for author, _ in signed if author}),
        sorted({hostname for _, hostname in signed if hostname}),
        [Finding(name, details) for name, details in quick_checks(view, sizes).items() if details],
    )


def place(entry: Record, **more: object) -> Detail:
    """Say which entry a finding is about."""
    return {"file": entry["topic"], "epoch": entry["epoch"], **more}


def quick_checks(view: View, sizes: list[read.Sized]) -> dict[str, list[Detail]]:
    """Run the checks that are quick enough for every briefing."""
    names = {each.topic.name for each in sizes}
    headers = [{"file": topic.name, "target": link} for topic, *_ in sizes for link in topic.links if link not in names]
    empty = [each.topic.name for each in sizes if not (each.entries or topics.is_archive(each.topic.name))]
    return {
        "broken_outbound_links": [place(each, target=each["wanted"]) for each in view.ask("broken_links_of_entries")],
        "header_link_integrity": headers,
        "empty_files": [{"file": name} for name in empty],
        "misplaced_archived": [place(each) for each in view.ask("misplaced_entries")],
    }
