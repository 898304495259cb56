"""Looking after a store: its status, its health, and rebuilding what is derived."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from graphkb.errors import Error, StorageError
from graphkb.model.access import Caller
from graphkb.model.rows import Node
from graphkb.operations import overview, projects
from graphkb.operations.layers import summary
from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace
from graphkb.store import engine, journal, queries, sandbox
from graphkb.version import __version__

_LEAST_FREE_BYTES = 50 << 20


class Status(Result):
    store: str
    project: str
    agent: str
    counts: dict[str, int]  # in this project and in global
    projects: dict[str, int]  # how many nodes each holds
    layers: dict[str, summary.Layers] = {}  # by project
    journal: str  # its file, or its database without the password
    changes: int
    journal_bytes: int
    cache_bytes: int
    format: int
    engine: str
    embeddings: str  # the model, or why there is none
    version: str


class Check(Result):
    name: str
    ok: bool
    detail: str


class Health(Result):
    ok: bool
    checks: list[Check]


def status(workspace: Workspace) -> Status:
    view, store = workspace.read(), workspace.store
    journal_bytes, cache_bytes = sizes(workspace)
    return Status(
        store=str(store.path),
        project=view.caller.project,
        agent=view.caller.agent,
        counts=overview.counts(view),
        projects=projects.sizes(view),
        layers=summary.by_project(view),
        journal=store.journal.name,
        changes=view.position,
        journal_bytes=journal_bytes,
        cache_bytes=cache_bytes,
        format=journal.FORMAT,
        engine=f"{engine.name()} {engine.module().__version__}",
        embeddings=store.meaning.state(),
        version=__version__,
    )


def sizes(workspace: Workspace) -> tuple[int, int]:
    """The bytes of the journal and of the cache."""
    store = workspace.store
    cached = [Path(folder, name) for folder, _, names in os.walk(store.cache.root) for name in names]
    return _size(list(store.journal.path.parent.glob(f"{store.journal.path.name}*"))), _size(cached)


def reindex(workspace: Workspace, *, with_vectors: bool = True) -> Status:
    """Builds the search index and the graph again from the journal, and embeds what has no vector."""
    workspace.store.index.rebuild(workspace.progress)
    workspace.report("Building the graph", 0, 1)
    workspace.store.graph.rebuild()
    workspace.report("Building the graph", 1, 1)
    if with_vectors:
        workspace.store.meaning.finish(workspace.progress)
    return status(workspace)


def doctor(store: str | os.PathLike[str] | None, caller: Caller) -> Health:
    """Tries each part of a store for real. It opens the store itself, since that is the first thing that can fail."""
    try:
        workspace = Workspace.open(store, caller)
    except Error as error:
        return Health(ok=False, checks=[Check(name="store", ok=False, detail=str(error))])
    checks = []
    try:
        for name, check in _CHECKS.items():
            try:
                checks.append(Check(name=name, ok=True, detail=check(workspace)))
            except (Error, OSError) as error:
                checks.append(Check(name=name, ok=False, detail=str(error)))
    finally:
        workspace.store.close()
    return Health(ok=all(check.ok for check in checks), checks=checks)


def _check_folder(workspace: Workspace) -> str:
    store = workspace.store
    if os.name == "posix" and store.path.stat().st_mode & store.journal.path.stat().st_mode & 0o077:
        raise StorageError(f"Other users of this machine can read the store. Run: chmod 700 {store.path}")
    return f"{store.path}, format {journal.FORMAT}"


def _check_journal(workspace: Workspace) -> str:
    return f"{workspace.store.journal.verify():,} changes, all intact, in {workspace.store.journal.name}"


def _check_writing(workspace: Workspace) -> str:
    free = shutil.disk_usage(workspace.store.path).free
    if free < _LEAST_FREE_BYTES:
        raise StorageError(f"Only {free >> 20} MB are free on the store's disk. Free some space.")
    workspace.store.journal.probe()
    return f"a write reaches the disk; {free >> 20:,} MB free"


def _check_index(workspace: Workspace) -> str:
    workspace.store.index.verify()
    return f"intact, and current at change {workspace.read().position:,}"


def _check_model(workspace: Workspace) -> str:
    """Search works without it, so its absence is no failure."""
    problem = workspace.store.meaning.await_model()
    return f"{problem}; search goes by keywords" if problem else workspace.store.meaning.state()


def _check_graph(workspace: Workspace) -> str:
    view = workspace.read()
    rows = [row for _, row in view.journal.changes(0, view.position) if isinstance(row, Node) and row.is_live(view.now)]
    expected = sum(view.caller.may_read(row.space) for row in rows)
    if (found := sum(projects.sizes(view).values())) != expected:
        raise StorageError(f"The graph holds {found:,} live nodes and the journal {expected:,}. Run: graphkb reindex")
    return f"{found:,} live nodes, as in the journal"


def _check_cypher(workspace: Workspace) -> str:
    sandbox.run(workspace.read(), workspace.store.cache, queries.get("count_stored_nodes").text, {})
    return "a query runs in its own process"


_CHECKS: dict[str, Callable[[Workspace], str]] = {
    "store": _check_folder,
    "journal": _check_journal,
    "writing": _check_writing,
    "search index": _check_index,
    "embeddings": _check_model,
    "graph": _check_graph,
    "cypher": _check_cypher,
}


def _size(files: list[Path]) -> int:
    total = 0
    for file in files:
        with suppress(FileNotFoundError):  # other processes come and go
            total += file.stat().st_size
    return total
