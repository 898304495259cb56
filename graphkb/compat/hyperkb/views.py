"""hkb_view. A view is a named set of topics. Each is an entry, so it has a history and is exported with the rest."""

from collections.abc import Iterator
from typing import Literal

from graphkb.compat.hyperkb import wire
from graphkb.compat.hyperkb.wire import Files, Line
from graphkb.errors import InvalidArgument, NotFound, quote
from graphkb.model.limits import MEMORY_BYTES
from graphkb.operations.workspace import Workspace
from graphkb.profile import Json
from graphkb.search import resolve
from graphkb.store.view import View
from graphkb.text.phrasing import listing
from graphkb.topics import read, write
from graphkb.topics.model import VIEWS, Entry, Topic, split

_HOME = Topic(VIEWS, "Named sets of topics to focus on.", ("view", "workspace"))


tools = wire.tools()


@tools.add("changes")
def hkb_view(
    workspace: Workspace,
    action: Literal["list", "set"] = "list",
    name: Line = "",
    files: Files = [],  # noqa: B006 (pydantic copies it)
    description: Line = "",
) -> Json:
    """Save a named set of topic files for briefings, or list those that are saved."""
    if action == "set":
        return {"status": "ok"} | _save(wire.signing(workspace), name, files, description)
    if name:
        return named(workspace.read(), name)
    every = _by_name(workspace.read())
    return {"views": list(every.values()), "count": len(every)}


def named(view: View, name: str) -> Json:
    if name not in (known := _by_name(view)):
        others = f"They are {listing(list(known), 10)}." if known else "None has been saved."
        raise NotFound(f"There is no view {quote(name)}. {others}")
    return known[name]


def _save(workspace: Workspace, name: str, files: list[str], description: str) -> Json:
    """Store a view, and archive one of the same name. The topics need not exist yet."""
    name, listed, description = (" ".join(each.split()) for each in (name, ",".join(files), description))
    if not (name and split(listed)):
        raise InvalidArgument("A view needs a name and at least one topic.")
    lines = {"name": name, "files": ", ".join(split(listed)), "description": description}
    text = write.checked("\n".join(f"{label}: {value}" for label, value in lines.items() if value), MEMORY_BYTES)
    with workspace.write("remember") as transaction:
        for entry, old in _stored(transaction):
            if old["name"] == name and transaction.may_change(entry.node):
                write.move_to_archive(transaction, entry)
        write.append(transaction, write.ensure(transaction, _HOME), {"type": "view", "status": "active"}, text)
    return lines | {"files": split(listed)}


def _by_name(view: View) -> dict[str, Json]:
    """Return the views. The caller's own wins over another agent's of the same name."""
    stored = sorted(_stored(view), key=lambda each: view.may_change(each[0].node))
    return {saved["name"]: saved for _, saved in stored}


def _stored(view: View) -> Iterator[tuple[Entry, Json]]:
    home = resolve.topic_named(view, VIEWS)
    for entry in read.entries(view, home) if home else ():
        lines = {label: value.strip() for label, _, value in (line.partition(":") for line in entry.text.split("\n"))}
        if entry.type == "view" and entry.status == "active" and lines.get("name"):
            files, description = split(lines.get("files", "")), lines.get("description", "")
            yield entry, {"name": lines["name"], "files": files, "description": description}
