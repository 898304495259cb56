"""Keeping a file or a folder current as it changes."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from graphkb.errors import NotFound
from graphkb.operations.ingest import Ingested, ingest
from graphkb.operations.workspace import Workspace

_TICK_MILLISECONDS = 200


def watch(workspace: Workspace, path: str) -> Iterator[Ingested]:
    """Ingests now, and again after each change. Yields the first result, and each later one that has news."""
    root = workspace.path(path)
    if not root.exists():
        yield ingest(workspace, path)
        return
    last: Ingested | None = None
    for _ in _changes(root, workspace.store.path):
        with suppress(NotFound):  # it is gone, and what it held is removed already
            result = ingest(workspace, path)
            if last is None or result.added or result.updated or result.removed or result.problems != last.problems:
                yield result
            last = result


def _changes(root: Path, store: Path) -> Iterator[None]:
    """Yields whenever `root` may have changed, and first once the watcher runs, so that no change falls between."""
    import watchfiles

    # A single file is watched through its folder, because editors save by replacing it.
    folder = root if root.is_dir() else root.parent

    def matters(_: object, changed: str) -> bool:
        file = Path(changed)
        inside = file.is_relative_to(root) and ".git" not in file.relative_to(root).parts
        return file == folder or (inside and not file.is_relative_to(store))

    # A watcher dies with its folder, which a build or a change of branch may remove and make again.
    while True:
        with suppress(FileNotFoundError):
            ticks = watchfiles.watch(
                folder,
                recursive=folder == root,
                watch_filter=matters,
                rust_timeout=_TICK_MILLISECONDS,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            )
            for number, changes in enumerate(ticks):
                if not folder.is_dir() or any(Path(changed) == folder for _, changed in changes):
                    break
                if changes or number == 0:
                    yield
        if not folder.is_dir():
            yield
        while not folder.is_dir():
            time.sleep(_TICK_MILLISECONDS / 1000)
