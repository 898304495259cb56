"""The readable forms of what is done to a whole store: its status, imports, exports and backups."""

from collections.abc import Iterator

from graphkb.cli.render.layout import Heading, counts, lines, section
from graphkb.operations.paths.allowed import Allowed
from graphkb.text.phrasing import counted, listing
from graphkb.transfer.backup import BackedUp, Installed
from graphkb.transfer.export import Written
from graphkb.transfer.imports import Imported
from graphkb.transfer.obsidian import Exported
from graphkb.upkeep.maintenance import Health, Status


@lines.register
def _imported(result: Imported) -> Iterator[str]:
    into = listing(result.projects) if result.projects else result.project
    projects = "projects" if len(result.projects) > 1 else "project"
    yield f"Imported the {result.format} format into {projects} {into}, as agent {result.agent}"
    if result.added() or not (result.updated or result.removed):
        yield counts(result.added()) or "Nothing was new"
    if result.known:
        yield f"Already there: {result.known:,}"
    if result.updated or result.removed:
        yield f"Edited in the files: {result.updated:,} changed, {result.removed:,} deleted"
    if result.renumbered:
        yield f"Given new ids, because theirs were taken: {result.renumbered:,}"
    yield from section("Not imported", result.problems)


@lines.register
def _exported(result: Exported) -> Iterator[str]:
    entities = "1 entity" if result.entities == 1 else f"{result.entities:,} entities"
    yield f"Wrote {entities} and {counted(result.relations, 'relation')} into {result.path}"
    yield from _removed(result.removed)


@lines.register
def _written(result: Written) -> Iterator[str]:
    yield f"Wrote {counted(result.nodes, 'node')} and {counted(result.links, 'link')} into {result.path}"
    yield from _removed(result.removed)


def _removed(files: int) -> Iterator[str]:
    if files:
        yield f"Files of the last export that are no longer needed, and were removed: {files:,}"


@lines.register
def _backed_up(result: BackedUp) -> Iterator[str]:
    yield f"Wrote and verified {result.path}: {counted(result.changes, 'change')}, {_size(result.bytes)}"


@lines.register
def _installed(result: Installed) -> Iterator[str]:
    yield f"{result.journal} now holds {counted(result.changes, 'change')}"
    if result.kept:
        yield f"What it replaced is kept in {result.kept}"


@lines.register
def _status(result: Status) -> Iterator[str]:
    yield f"Store     {result.store}"
    yield f"Project   {result.project}: {counts(result.counts)}"
    projects = [f"{name} ({counted(count, 'node')})" for name, count in result.projects.items()]
    yield f"Projects  {', '.join(projects) or 'none yet'}"
    for name, held in result.layers.items():
        sizes = (f"{layer} {count:,} ({held.characters[layer]:,} chars)" for layer, count in held.counts.items())
        yield f"Layers    {name}: {', '.join(sizes)}"
        yield f"          last consolidation: {held.last_consolidation or 'never'}"
    yield f"Agent     {result.agent}"
    yield f"Journal   {counted(result.changes, 'change')}, {_size(result.journal_bytes)}, format {result.format}"
    yield f"          {result.journal}"
    yield f"Cache     {_size(result.cache_bytes)}"
    yield f"Model     {result.embeddings}"
    yield f"Version   graphkb {result.version}, {result.engine}"


@lines.register
def _health(result: Health) -> Iterator[str]:
    for check in result.checks:
        line = f"{'ok' if check.ok else 'FAILED':8}{check.name:14}{check.detail}"
        yield line if check.ok else Heading(line)


@lines.register
def _allowed(result: Allowed) -> Iterator[str]:
    if not result.folders:
        yield "No folder is allowed but the project and the client's roots. To add one: graphkb allow DIR"
    for folder, how in result.folders.items():
        yield f"{how:10}{folder}"


def _size(size: int) -> str:
    from rich.filesize import decimal

    return decimal(size)
