"""Where things stand among the topics: what is new, what is open and what is amiss."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from graphkb.model import topics
from graphkb.operations.workspace import Workspace
from graphkb.store.graph.engine import Record
from graphkb.store.graph.queries import NO_LIMIT
from graphkb.store.view import View
from graphkb.topics import read, search, tasks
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
        every = tasks.page(view, selection, OPEN_STATUSES, 0, NO_LIMIT).tasks
        open_ = [task for task in every if focus.strip().lower() in f"{task.text}\n{task.tags}".lower()]
        count = len(open_)
    else:
        entries = [(entry, None) for entry in read.newest(view, replace(selection, status="active"), most)]
        open_, statuses = tasks.page(view, selection, OPEN_STATUSES, 0, _TASKS)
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
        [Finding(name, details) for name, check in CHECKS.items() if (details := check(view, sizes))],
    )


def place(entry: Record, **more: object) -> Detail:
    """Say which entry a finding is about."""
    return {"file": entry["topic"], "epoch": entry["epoch"], **more}


def _broken_links(view: View, _: list[read.Sized]) -> list[Detail]:
    return [place(each, target=each["wanted"]) for each in view.ask("broken_links_of_entries")]


def _broken_headers(_: View, sizes: list[read.Sized]) -> list[Detail]:
    names = {each.topic.name for each in sizes}
    return [{"file": topic.name, "target": link} for topic, *_ in sizes for link in topic.links if link not in names]


def _empty_topics(_: View, sizes: list[read.Sized]) -> list[Detail]:
    return [{"file": each.topic.name} for each in sizes if not (each.entries or topics.is_archive(each.topic.name))]


def _misplaced(view: View, _: list[read.Sized]) -> list[Detail]:
    return [place(each) for each in view.ask("misplaced_entries")]


# These are quick enough for every briefing.
CHECKS: dict[str, Callable[[View, list[read.Sized]], list[Detail]]] = {
    "broken_outbound_links": _broken_links,
    "header_link_integrity": _broken_headers,
    "empty_files": _empty_topics,
    "misplaced_archived": _misplaced,
}
