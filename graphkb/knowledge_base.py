"""The Python door."""

import inspect
import os
import sys
from collections.abc import Callable, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, Self

from graphkb import config
from graphkb.importing import detect
from graphkb.layers.consolidate import Consolidated, consolidate
from graphkb.layers.model import Scope
from graphkb.model import times
from graphkb.notebook import example as bookshop
from graphkb.operations import finishing, networks, past, structure
from graphkb.operations.cypher import NamedQueries, Rows, cypher, named_queries
from graphkb.operations.declare import Operation, P, R
from graphkb.operations.forget import forget
from graphkb.operations.history import history
from graphkb.operations.ingest import ingest
from graphkb.operations.link import link
from graphkb.operations.lint import lint
from graphkb.operations.open_nodes import open_nodes
from graphkb.operations.overview import overview
from graphkb.operations.recall import recall
from graphkb.operations.remember import remember
from graphkb.operations.update import update
from graphkb.operations.visualize import visualize
from graphkb.operations.workspace import Workspace
from graphkb.store.index.index import Progress
from graphkb.sync.exchange import Synced, sync
from graphkb.sync.run import Direction
from graphkb.topics.handle import Topics
from graphkb.transfer import obsidian_export
from graphkb.transfer.backup import BackedUp, backup
from graphkb.transfer.batches import Imported
from graphkb.transfer.export import Written, export
from graphkb.transfer.obsidian_notes import Style
from graphkb.upkeep import maintenance
from graphkb.upkeep.purge import Purged, purge

if TYPE_CHECKING:
    import networkx


def _method(operation: Operation[P, R]) -> Callable[Concatenate["Explorer", P], R]:
    def method(self: "Explorer", /, *args: P.args, **kwargs: P.kwargs) -> R:
        result = finishing.if_files_were_read(self._workspace, operation(self._workspace, *args, **kwargs))
        if isinstance(result, Rows) and not kwargs.get("max_tokens"):  # the caller has asked for no budget
            result.warning_if_cut()
        project: Any = kwargs.get("project")
        return result.attached(self._workspace.in_project(os.fspath(project)) if project else self._workspace)

    # For help() and a notebook's completions: the names and defaults, without the validators in the annotations.
    own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    parameters = [each.replace(annotation=each.empty) for each in operation.parameters]
    method.__dict__["__signature__"] = inspect.Signature([own, *parameters])
    method.__name__, method.__doc__ = operation.name, operation.function.__doc__
    return method


class Explorer:
    """What can be asked of the graph both now and as it stood at an earlier time."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    cypher = _method(cypher)
    visualize = _method(visualize)
    shortest_path = _method(structure.shortest_path)
    hubs = _method(structure.hubs)
    communities = _method(structure.communities)

    @property
    def path(self) -> Path:
        """The store's folder."""
        return self._workspace.store.path

    @property
    def project(self) -> str:
        return self._workspace.caller.project

    def queries(self) -> NamedQueries:
        """The queries that `cypher` runs by name."""
        return named_queries()

    def to_networkx(self) -> "networkx.MultiDiGraph[str]":
        """The live nodes, by id, and their edges. An edge from a memory to its entity has the type `about`."""
        return networks.to_networkx(self._workspace)

    def as_of(self, when: str | date) -> "PastGraph":
        """The graph as it stood at a time: an ISO time, a day (its start), or a duration ago such as `7d`."""
        return PastGraph(past.at(self._workspace, when))


class PastGraph(Explorer):
    """The graph at an earlier time. It only reads, and lasts while its knowledge base is open."""

    _workspace: past.PastWorkspace

    @property
    def time(self) -> datetime:
        return times.to_datetime(self._workspace.moment)

    def __repr__(self) -> str:
        return f"<PastGraph {str(self.path)!r}, project {self.project!r}, as of {times.iso(self._workspace.moment)}>"


class KnowledgeBase(Explorer):
    """One project of a store. Any number may be open at once, in any processes, and threads may share one."""

    remember = _method(remember)
    recall = _method(recall)
    open_nodes = _method(open_nodes)
    overview = _method(overview)
    update = _method(update)
    forget = _method(forget)
    link = _method(link)
    history = _method(history)
    ingest = _method(ingest)
    lint = _method(lint)

    @property
    def topics(self) -> Topics:
        """This project's topics: dated entries by subject, with briefings and context cut to a budget."""
        return Topics(self._workspace.as_(with_global=False))

    def in_project(self, project: str) -> Self:
        """Another project of the same store. Closing either closes both."""
        return type(self)(self._workspace.in_project(project))

    def status(self) -> maintenance.Status:
        """Where the store is and what it holds."""
        return maintenance.status(self._workspace)

    def reindex(self) -> maintenance.Status:
        """Build the search index and the graph again from the journal. Returns when text and vectors are current."""
        return maintenance.reindex(self._workspace)

    def consolidate(self, scope: Scope | None = None, *, dry_run: bool = False, undo: bool = False) -> Consolidated:
        """Promote, prune and compact the layered memories of `project`, `global` or `all`; or undo the last run."""
        return consolidate(self._workspace, scope, dry_run=dry_run, undo=undo)

    def import_store(self, path: str | os.PathLike[str]) -> Imported:
        """Import a jsonl export, or another memory server's data. What has no project goes into this one."""
        return finishing.with_vectors(self._workspace, detect.import_store(self._workspace, path))

    def export(self, folder: str | os.PathLike[str], format: str = "markdown") -> Written:
        """Write this project and `global` as a `markdown` wiki or as `graphml`, its topics as `hyperkb`, or the
        whole store as `jsonl`."""
        return export(self._workspace, folder, format)

    def export_obsidian(
        self, folder: str | os.PathLike[str], style: Style = "markdown", *, index: bool = True
    ) -> obsidian_export.Exported:
        """Write the entities and their relations into an Obsidian vault."""
        return obsidian_export.to_obsidian(self._workspace, folder, style, index=index)

    def sync(self, direction: Direction = "both", *, dry_run: bool = False) -> Synced:
        """Exchange changes with your other machines, or only `push` or `pull`. `graphkb sync setup` sets the bucket."""
        result = sync(self._workspace, direction, dry_run=dry_run)
        return finishing.with_vectors(self._workspace, result) if result.pulled.count and not dry_run else result

    def purge(
        self, ids: Sequence[str] = (), text: str | None = None, *, credentials: bool = False, dry_run: bool = False
    ) -> Purged:
        """Erase these rows, this text, or all stored `credentials`, from history and synced machines too. No undo."""
        return purge(self._workspace, ids, text, credentials=credentials, dry_run=dry_run)

    def backup(self, file: str | os.PathLike[str], *, force: bool = False) -> BackedUp:
        """Write the whole store into one verified file, which `graphkb restore` reads. `force` replaces the file."""
        return backup(self._workspace, file, force=force)

    def close(self) -> None:
        """Free the working copy. Every write is already on disk, so nothing is lost without this."""
        self._workspace.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<KnowledgeBase {str(self.path)!r}, project {self.project!r}>"


class Example(KnowledgeBase):
    @property
    def wiki(self) -> Path:
        """The folder of Markdown that it has ingested: a copy, which may be edited."""
        return bookshop.wiki_of(self.path)


def open(
    store: str | os.PathLike[str] | None = None,
    project: str | None = None,
    *,
    agent: str | None = None,
    progress: Progress | None = None,
) -> KnowledgeBase:
    """Open a store, creating it if need be.

    `store`, `project` and `agent` default to GRAPHKB_STORE, GRAPHKB_PROJECT and GRAPHKB_AGENT. During long work,
    `progress` is called with what is being done, how much is done and how much there is.
    """
    _offer_magic()
    return KnowledgeBase(Workspace.open(store, config.caller(project, agent), progress))


def example() -> Example:
    """An invented bookshop to try things on, in a temporary store that goes when it is closed or Python exits."""
    _offer_magic()
    return Example(bookshop.build())


def _offer_magic() -> None:
    """Inside IPython, unless `%%cypher` is taken. Another thread may be halfway through importing IPython."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if shell and not shell.find_cell_magic("cypher"):
        from graphkb import magic

        magic.register(shell)
