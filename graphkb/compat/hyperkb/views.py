"""Saved views: named sets of topics. Each is an entry, so it has a history and is exported with the rest."""

from collections.abc import Sequence
from typing import NamedTuple

from graphkb.errors import InvalidArgument, NotFound, quote
from graphkb.model.limits import MEMORY_BYTES
from graphkb.operations.workspace import Workspace
from graphkb.search import resolve
from graphkb.store.view import View
from graphkb.text.phrasing import listing
from graphkb.topics import read, write
from graphkb.topics.model import Entry, Topic, split

_HOME = Topic(write.VIEWS, "Named sets of topics to focus on.", ("view", "workspace"))


class Saved(NamedTuple):
    name: str
    topics: tuple[str, ...]
    description: str = ""


def save(workspace: Workspace, name: str, names: Sequence[str], description: str = "") -> Saved:
    """Store a view, and archive one of the same name. The topics need not exist yet."""
    saved = Saved(" ".join(name.split()), split(" ".join(",".join(names).split())), " ".join(description.split()))
    if not (saved.name and saved.topics):
        raise InvalidArgument("A view needs a name and at least one topic.")
    lines = {"name": saved.name, "files": ", ".join(saved.topics), "description": saved.description}
    text = write.checked("\n".join(f"{label}: {value}" for label, value in lines.items() if value), MEMORY_BYTES)
    with workspace.write("remember") as transaction:
        for entry, old in _stored(transaction):
            if old.name == saved.name and transaction.may_change(entry.node):
                write.move_to_archive(transaction, entry)
        write.append(transaction, write.ensure(transaction, _HOME), {"type": "view", "status": "active"}, text)
    return saved


def every(view: View) -> list[Saved]:
    """List the views. The caller's own wins over another agent's of the same name."""
    stored = sorted(_stored(view), key=lambda each: view.may_change(each[0].node))
    return list({saved.name: saved for _, saved in stored}.values())


def named(view: View, name: str) -> Saved:
    known = {saved.name: saved for saved in every(view)}
    if name.strip() not in known:
        others = f"They are {listing(list(known), 10)}." if known else "None has been saved."
        raise NotFound(f"There is no view {quote(name)}. {others}")
    return known[name.strip()]


def _stored(view: View) -> list[tuple[Entry, Saved]]:
    home, found = resolve.topic_named(view, write.VIEWS), []
    for entry in read.entries(view, home) if home else ():
        lines = {label: value.strip() for label, _, value in (line.partition(":") for line in entry.text.split("\n"))}
        if entry.type == "view" and entry.status == "active" and lines.get("name"):
            found.append((entry, Saved(lines["name"], split(lines.get("files", "")), lines.get("description", ""))))
    return found
