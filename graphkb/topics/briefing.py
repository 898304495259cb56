"""Where things stand among the topics, and a look back over their entries."""

import json
from dataclasses import replace
from typing import NamedTuple

from graphkb.model import topics
from graphkb.model.topics import Entry
from graphkb.operations.workspace import Workspace
from graphkb.store.graph.queries import NO_LIMIT
from graphkb.store.view import View
from graphkb.topics import health, read, search, tasks

_TASKS = 20


class Briefing(NamedTuple):
    topics: list[read.Sized]  # the most recently written first
    entries: list[tuple[Entry, float | None]]  # the newest or, with a focus, the best with their scores
    tasks: list[Entry]
    open_tasks: int
    authors: list[str]
    hostnames: list[str]
    findings: list[health.Finding]


class Review(NamedTuple):
    entries: list[Entry]
    untagged: list[Entry]
    stale: list[Entry]
    repeats: list[list[Entry]]


def briefing(workspace: Workspace, selection: read.Selection, most: int, focus: str = "") -> Briefing:
    view = workspace.read()
    sizes = read.sized(view)
    entries: list[tuple[Entry, float | None]]
    if focus.strip():
        entries = [(hit.entry, hit.score) for hit in search.find(workspace, focus, selection, most)]
        every = tasks.page(view, selection, topics.OPEN_STATUSES, 0, NO_LIMIT).tasks
        open_ = [task for task in every if focus.strip().lower() in f"{task.text}\n{task.tags}".lower()]
        count = len(open_)
    else:
        entries = [(entry, None) for entry in read.newest(view, replace(selection, status="active"), most)]
        open_, statuses = tasks.page(view, selection, topics.OPEN_STATUSES, 0, _TASKS)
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
        health.at_a_glance(view, sizes),
    )


def review(view: View, selection: read.Selection, most: int) -> Review:
    """Of the newest entries, whatever their status."""
    entries = read.newest(view, selection, most)
    return Review(
        entries,
        [each for each in entries if not each.node.tags],
        [each for each in entries if each.status == "active" and health.is_stale(each.epoch, view.now)],
        health.repeats(entries, lambda each: (each.topic, each.text)),
    )
