"""Tasks are entries of type `task`. What one depends on is a link, and its timeline is in its text."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from graphkb.errors import InvalidArgument, quote
from graphkb.files import task_text
from graphkb.model import keys, times
from graphkb.operations.workspace import Workspace
from graphkb.store.view import View
from graphkb.topics import read, write
from graphkb.topics.model import Entry, Topic, with_fields
from graphkb.topics.settings import TopicSettings

DEFAULT_TOPIC = "tasks.default"
PRIORITIES = ("low", "normal", "high", "critical")


class Page(NamedTuple):
    tasks: list[Entry]
    statuses: Counter[str]  # of all that match, on any page


def create(
    workspace: Workspace,
    title: str,
    description: str = "",
    *,
    topic: str = DEFAULT_TOPIC,
    priority: str = "normal",
    depends_on: Sequence[str] = (),
    epoch: int = 0,
    key: str = "",
) -> write.Added:
    """Add a task, and create its topic if that is new."""
    if not title.strip():
        raise InvalidArgument("A task needs a title. Say in a line what is to be done.")
    if priority not in PRIORITIES:
        raise InvalidArgument(f"{quote(priority)} is not a priority. They are {', '.join(PRIORITIES)}.")
    fields = {"type": "task", "status": "pending"} | ({} if priority == "normal" else {"tags": f"priority-{priority}"})
    most = TopicSettings.read(workspace.store.path).max_entry_size
    text = write.checked(task_text.write(title, description, list(depends_on)), most)
    with workspace.write("remember") as transaction:
        if earlier := write.retried(transaction, key):
            return write.Added(earlier)
        home = write.ensure(transaction, Topic(topic, f"Tasks for {topic.rpartition('.')[2]}.", ("task", "todo")))
        entry = write.append(transaction, home, fields, text, epoch, key)
        return write.Added(entry, missing_topics=write.missing_topics(transaction, entry))


def update(workspace: Workspace, topic: str, epoch: int, status: str = "", note: str = "", key: str = "") -> None:
    if not (status or note.strip()):
        raise InvalidArgument("There is nothing to change. Give a status, a note or both.")
    most = TopicSettings.read(workspace.store.path).max_entry_size
    with workspace.write("update") as transaction:
        task = one(transaction, topic, epoch)
        retry = tuple(f"changed-{alias}" for alias in keys.retry_aliases(key))
        if set(retry).intersection(task.node.aliases):
            return
        noted = task_text.Note(times.iso(transaction.now)[:10], status or task.status, note)
        text = write.checked(task_text.noted(task.text, noted), most) if note.strip() else task.text
        node = with_fields(replace(task.node, text=text), task.fields | write.status_field(status))
        transaction.put(replace(node, aliases=(*node.aliases, *retry)))


def one(view: View, topic: str, epoch: int) -> Entry:
    entry = read.entry(view, topic, epoch)
    if entry.type.lower() != "task":
        raise InvalidArgument(f"{topic}#{epoch} is a {entry.type}, not a task. Treat it as an ordinary entry.")
    return entry


def dependencies(view: View, task: Entry) -> list[str]:
    """List what a task depends on: as its text spells it, then what was linked, by topic and epoch or else by id."""
    linked = filter(None, (view.live(each["id"]) for each in view.ask("dependencies_of", id=task.node.id)))
    names = (f"{each.filed[0]}#{each.epoch}" if each.filed else each.id for each in linked)
    return list(dict.fromkeys([*task_text.dependencies(task.text), *names]))


def page(view: View, selection: read.Selection, statuses: Collection[str] | None, offset: int, most: int) -> Page:
    """List a page of tasks, oldest first. `None` is every status."""
    found = [
        each
        for each in view.ask("filed_tasks")
        if any(map(selection.covers, each["topics"].split())) and (statuses is None or each["status"] in statuses)
    ]
    shown = read.nodes(view, (each["id"] for each in found[offset : offset + most]))
    return Page(list(map(selection.entry, shown)), Counter(each["status"] for each in found))
