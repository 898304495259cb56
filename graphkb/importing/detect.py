"""Finds what a file or folder holds, and imports it. It is only ever read."""

import hashlib
import logging
import os
from dataclasses import replace
from pathlib import Path

from graphkb import config
from graphkb.compat.entity_graph import old_stores
from graphkb.compat.entity_graph.importer import import_graph
from graphkb.compat.kb_server import tables as wiki_tables
from graphkb.compat.kb_server.importer import import_wiki
from graphkb.compat.memorykit.importer import import_layers
from graphkb.errors import InvalidArgument, NotFound, quote
from graphkb.files import archive
from graphkb.layers import memorykit_folders
from graphkb.operations.workspace import Workspace
from graphkb.store.disk import sqlite_reader
from graphkb.transfer.archive_import import import_archive
from graphkb.transfer.batches import Imported
from graphkb.transfer.topics_import import import_topics, storage_of

FILE_NAMES = ("memory.db", "memory.jsonl", "memory.json", archive.FILE_NAME)

log = logging.getLogger("graphkb")


def import_store(workspace: Workspace, path: str | os.PathLike[str], *, tags: bool | None = None) -> Imported:
    """Rows keep the project, agent and user that the file gives them. Those without any become the caller's.

    `tags` says whether observations such as `authored_by:x` name owners. If it is None, the content decides.
    """
    with workspace.store.graph.loading():
        return _import(workspace, workspace.path(os.fspath(path)), tags)


def _import(workspace: Workspace, given: Path, tags: bool | None) -> Imported:
    if not (found := _files(given)):
        if storage := storage_of(given):
            return import_topics(workspace.as_(with_global=False), storage)
        if folder := memorykit_folders.locate(given):
            return import_layers(workspace.as_(with_global=False), memorykit_folders.read(folder))
        raise NotFound(f"There is no memory file at {quote(str(given), 300)}. Give a file such as {FILE_NAMES[1]}.")
    file, store = found[0], workspace.store
    if len(found) > 1 and not {each.name for each in found} <= set(wiki_tables.FILE_NAMES):
        raise InvalidArgument(f"{given} holds {' and '.join(each.name for each in found)}. Name the file to import.")
    if file.is_relative_to(store.path) and file.name.startswith(store.journal.path.name):
        raise InvalidArgument(f"{file} is this store's own journal. Give another server's memory file.")
    workspace = workspace.as_(every_owner=True, with_global=False)
    with file.open("rb") as opened:
        start = opened.read(200)
    if not start and file.name == archive.FILE_NAME:
        raise InvalidArgument(f"{file} is empty, so the export did not finish. Export it again.")
    if archive.is_archive(start):
        return import_archive(workspace, file)
    if not start.startswith(sqlite_reader.SIGNATURE) and len(found) == 1:
        return import_graph(workspace, old_stores.from_json(file.read_bytes(), str(file), tags=tags))
    names = (*old_stores.TABLES, *wiki_tables.TABLES)
    tables = {
        name: rows for each in found for name, rows in sqlite_reader.read_tables(each, names, store.cache).items()
    }
    if tables.keys() & {"memory", "kb_fts"}:
        return import_wiki(workspace, wiki_tables.read(tables))
    return import_graph(workspace, old_stores.from_tables(tables, str(file)))


def import_once(workspace: Workspace, path: Path, *, tags: bool) -> None:
    """Import old data at a server's first start. From then on the store is the truth, and it is not read again.

    A team's journal gets nothing unasked: the data is one person's, and everyone there could read it.
    """
    name = hashlib.blake2b(os.fsencode(f"{workspace.caller.space.key} {path}"), digest_size=8).hexdigest()
    with workspace.store.cache.lock("import"):
        mark = workspace.store.cache.folder("imported") / name
        if mark.exists() or not (_files(path) or storage_of(path) or memorykit_folders.locate(path)):
            return
        if config.journal_url():
            log.warning(
                "%s is not imported by itself, because the journal is a team's. To share it with the team, run once, "
                "with the same GRAPHKB_JOURNAL: %s",
                path,
                _command(workspace, path, tags),
            )
            return
        result = import_store(replace(workspace, reach=None), path, tags=tags)
        added = ", ".join(f"{name} {count}" for name, count in result.added().items())
        log.warning("Imported %s into %s: %s", path, workspace.store.journal.name, added or "nothing new")
        for problem in result.problems:
            log.warning("Not imported from %s: %s", path, problem)
        for note in result.notes:
            log.warning("%s", note)
        mark.touch()


def _command(workspace: Workspace, path: Path, tags: bool) -> str:
    caller = workspace.caller
    options = ["--store", str(workspace.store.path), "--project", caller.project, "--agent", caller.agent]
    return config.command_line("import", str(path), *options, "--tags" if tags else "--no-tags")


def _files(path: Path) -> list[Path]:
    if os.path.isdir(path):
        found = [path / name for name in (*FILE_NAMES, *wiki_tables.FILE_NAMES)]
    elif path.name in wiki_tables.FILE_NAMES and os.path.isfile(path):  # each of the pair links into the other
        found = [path.with_name(name) for name in wiki_tables.FILE_NAMES]
    else:
        found = [path]
    return list(filter(os.path.isfile, found))
