"""Keeping a file or a folder current as it changes."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from graphkb.errors import NotFound
from graphkb.operations.ingest import Ingested, ingest
from graphkb.operations.workspace import Workspace

_TICK_MILLISECONDS = 200


def watch(workspace: Workspace, path: str) -> Iterator[Ingested]:
    """Ingests now, and again after each change. Yields the first result, and each later one that has news."""
    import watchfiles

    root = workspace.path(path)
    if not root.exists():
        yield ingest(workspace, path)
        return
    is_folder = root.is_dir()

    def matters(_: object, changed: str) -> bool:
        file = Path(changed)
        return file.is_relative_to(root) and not file.is_relative_to(workspace.store.path) and ".git" not in file.parts

    last: Ingested | None = None
    # A single file is watched through its folder, because editors save by replacing it. The first tick comes once
    # the watcher is running, so no change can fall between the first run and the watching.
    for changes in watchfiles.watch(
        root if is_folder else root.parent,
        recursive=is_folder,
        watch_filter=matters,
        rust_timeout=_TICK_MILLISECONDS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    ):
        if changes or last is None:
            with suppress(NotFound):  # it is gone, and what it held is removed already
                result = ingest(workspace, path)
                if last is None or result.added or result.updated or result.removed or result.problems != last.problems:
                    yield result
                last = result
