"""summary.* and health.check"""

import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from graphkb.compat.kb_server import delta, files, read, shapes, wire
from graphkb.compat.kb_server.wire import Boolean, PathText, ProjectId
from graphkb.model import times
from graphkb.model.rows import Node
from graphkb.operations import addresses
from graphkb.operations.workspace import Workspace
from graphkb.profile import Array, Json
from graphkb.store.view import View
from graphkb.version import __version__

BASELINE = "project-summary"
DISCOVERED = (
    "CLAUDE.md",
    "README.md",
    "CONTRIBUTING.md",
    "ARCHITECTURE.md",
    ".github/copilot-instructions.md",
    ".github/CONTRIBUTING.md",
    ".cursor/rules",
    ".cursor/rules.json",
    "docs/architecture.md",
    "docs/ARCHITECTURE.md",
    ".kiro/resources/*.md",
)

_CHANGES_LISTED = 50
_AUTHORITY = "Where they disagree, the files outrank the memory and the knowledge base."
_STORING = f'Store it with memory_store and the tag "{BASELINE}", as the baseline for summary_delta.'

Files = Annotated[Array[Annotated[str, wire.at_most(500)]], Field(max_length=50)]

tools = wire.Collector()


@tools.add("reads", slow=True)
def summary_project(
    workspace: Workspace,
    project_root: PathText,
    project_id: ProjectId | None = None,
    include_files: Files | None = None,
    auto_discover: Boolean = False,
    include_memory: Boolean = True,
    include_kb: Boolean = True,
) -> Json:
    """Gather a project's files, memories and documents, for you to write its summary from."""
    workspace, root = wire.in_project(workspace, project_id, project_root), workspace.path(project_root)
    discovered = files.texts(workspace, root, DISCOVERED if auto_discover else ())
    found = files.texts(workspace, root, include_files or ()) | discovered
    return {
        "project_id": workspace.caller.project,
        "discovered_files": list(discovered),
        **_state(workspace.read(), found, memory=include_memory, documents=include_kb),
        "instructions": f"Write a summary of the project from this. {_AUTHORITY} {_STORING}",
    }


@tools.add("reads", slow=True)
def summary_delta(
    workspace: Workspace,
    project_root: PathText,
    project_id: ProjectId | None = None,
    include_files: Files | None = None,
    auto_discover: Boolean = True,
    include_memory: Boolean = True,
    include_kb: Boolean = True,
) -> Json:
    """Say which files, memories and documents have changed since the project's last stored summary, beside that
    summary and the current state."""
    workspace, root = wire.in_project(workspace, project_id, project_root), workspace.path(project_root)
    view = workspace.read()
    if not (baseline := read.newest_marked(view, BASELINE)):
        message = f"This project has no summary yet. Write one from summary_project. {_STORING}"
        return {"project_id": view.caller.project, "previous_summary": None, "current_state": None, "message": message}
    found = files.texts(workspace, root, [*(include_files or ()), *(DISCOVERED if auto_discover else ())])
    changed = delta.since(view, baseline)
    listed = {
        "memories": ("memory", include_memory),
        "documents": ("document", include_kb),
        "sources": ("source", True),
    }
    return {
        "project_id": view.caller.project,
        "previous_summary": shapes.only(shapes.entry(baseline), "content", "created_at"),
        "current_state": _state(view, found, memory=include_memory, documents=include_kb),
        "changes": {
            "since": shapes.time(baseline.updated_at),
            "files": _grouped(delta.of_files(workspace, view, baseline, changed, root, found)),
            **{
                name: _grouped([(each.how, _named(each.how, each.node)) for each in changed if each.node.kind == kind])
                for name, (kind, wanted) in listed.items()
                if wanted
            },
        },
        "instructions": f"Say what is new since previous_summary, starting from changes. {_AUTHORITY} {_STORING}",
    }


@tools.add("reads")
def health_check(workspace: Workspace, detailed: Boolean = False) -> Json:
    """Check that the server and its store work."""
    workspace.store.check()
    health: Json = {
        "status": "healthy",
        "timestamp": times.now() // 1000,
        "uptime": round(time.monotonic() - wire.METRICS.started, 3),
        "version": __version__,
    }
    if detailed:
        read.index_page(workspace.read())  # raises if the graph does not answer
        health |= {"metrics": wire.METRICS.report(), "database": {"memory_db": "connected", "kb_db": "connected"}}
    return health


def _state(view: View, texts: dict[str, str], *, memory: bool, documents: bool) -> Json:
    return {
        "authoritative_files": {name: texts[name] for name in sorted(texts, key=files.as_people_sort)},
        "memory": [
            {"content": each.text, "tags": list(each.tags), "created_at": shapes.time(each.created_at)}
            for each in (read.memories(view, 50, read.DEFAULT_SCOPE) if memory else ())
        ],
        "knowledge_base": [
            {"title": each["title"], "excerpt": shapes.start(each["content"], 500), "source": each.get("source")}
            for each in map(shapes.document, read.newest(view, "document", 20) if documents else ())
        ],
    }


def _named(how: delta.How, node: Node) -> Json:
    """Name a node that has changed. A deleted memory's text stays out of every reply."""
    if node.kind == "memory":
        return {"id": addresses.of(node)} | ({} if how == "removed" else {"preview": node.text[:200]})
    return {"id": int(addresses.of(node)) if node.kind == "document" else addresses.of(node), "title": node.title}


def _grouped(items: Iterable[tuple[delta.How, object]]) -> Json:
    groups: defaultdict[str, list[object]] = defaultdict(list, added=[], updated=[], removed=[])
    for how, item in items:
        groups[how].append(item)
    omitted = sum(len(group[_CHANGES_LISTED:]) for group in groups.values())
    return {how: group[:_CHANGES_LISTED] for how, group in groups.items()} | ({"omitted": omitted} if omitted else {})
