"""What a row's `is_topic`, `filed`, `epoch` and `fields` mean for keys, links and the graph's columns.

Topics are entities with dotted names. A memory about one is an entry, known there by its epoch. All else is in
`graphkb/topics/`.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple, Self

from graphkb.model.rows import Node

ARCHIVE = ".archive"
LATEST = -1
LAST_EPOCH = 253_402_214_400  # in the year 9999


_SEGMENT = r"[a-z0-9](?:[a-z0-9-]{0,58}[a-z0-9])?"
_NAME = re.compile(rf"{_SEGMENT}(?:\.{_SEGMENT}){{1,3}}(?:\.archive)?")
_ADDRESS = re.compile(rf"({_NAME.pattern})(?:#([0-9]{{1,12}}|latest))?")
# What other doors call a task's status.
_TASK_STATUSES = {"open": "pending", "todo": "pending", "done": "completed", "closed": "completed"}
_TASK_STATUSES |= {"in progress": "in_progress", "in-progress": "in_progress", "doing": "in_progress"}
_TASK_STATUSES |= {"canceled": "cancelled"}


class Address(NamedTuple):
    """What `[[a.b]]`, `[[a.b#123]]` or `[[a.b#latest]]` names."""

    topic: str
    epoch: int = 0  # 0 for the topic as a whole

    @classmethod
    def parse(cls, text: str) -> Self | None:
        if not (found := _ADDRESS.fullmatch(text)):
            return None
        return cls(found[1], LATEST if found[2] == "latest" else int(found[2] or 0))


def is_name(text: str) -> bool:
    return _NAME.fullmatch(text) is not None


def is_archive(name: str) -> bool:
    return name.endswith(ARCHIVE) and is_name(name.removesuffix(ARCHIVE))


def header_links(fields: Mapping[str, str]) -> tuple[str, ...]:
    """Return the names of the topics that a topic's header links to."""
    return tuple(filter(None, fields.get("links", "").split("\n")))


def is_plain_task(entry: Node) -> bool:
    """Tell whether another door made it a task, where no status means that it is still to do."""
    return entry.type.lower() == "task" and entry.fields.get("type", "").lower() != "task"


def status_of(entry: Node) -> str:
    """Return an entry's status in the words of topics, whichever door set it."""
    if entry.type.lower() != "task":
        return entry.status or "active"
    status = entry.status.lower()
    return _TASK_STATUSES.get(status, status) or ("pending" if is_plain_task(entry) else "active")


def author_of(entry: Node) -> str:
    return entry.fields.get("author", "") if entry.fields else entry.author


def facets(entry: Node) -> list[tuple[str, str]]:
    """Return what an entry can be filtered by, each as a name and a value."""
    found = [("type", entry.type or "note"), ("status", status_of(entry))]
    found += [("author", author_of(entry)), ("hostname", entry.fields.get("hostname", ""))]
    for name in entry.filed:
        parts = name.split(".")
        found += [("topic", name), ("shelf", "archive" if is_archive(name) else "current")]
        found += [("under", ".".join(parts[:length])) for length in range(1, len(parts))]
    return found
