"""Keeping a file or a folder current as it changes."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from graphkb.errors import NotFound
from graphkb.operations.ingest import Ingested, ingest
from graphkb.operations.workspace import Workspace

_TICK_MILLISECONDS = 200


def watch(workspace: Workspace, path: str, *, prune: bool = False) -> Iterator[Ingested]:
    """Ingest now, and again after each change. Yield the first result, and each later one that has news."""
    root = workspace.path(path)
    if not os.path.exists(root):
        yield ingest(workspace, path, prune=prune)
        return
    last: Ingested | None = None
    for _ in _changes(root, workspace.store.path):
        with suppress(NotFound):  # it is gone, and what it held is removed already
            result = ingest(workspace, path, prune=prune and last is None)
            if last is None or result.added or result.updated or result.removed or result.problems != last.problems:
                yield result
            last = result


def _changes(root: Path, store: Path) -> Iterator[None]:
    """Yield whenever `root` may have changed, and first once the watcher runs, so that no change falls between."""
    import watchfiles

    # A single file is watched through its folder, because editors save by replacing it.
    folder = root if os.path.isdir(root) else root.parent

    def matters(_: object, changed: str) -> bool:
        file = Path(changed)
        inside = file.is_relative_to(root) and ".git" not in file.relative_to(root).parts
        return file == folder or (inside and not file.is_relative_to(store))

    # A watcher dies with its folder, which a build may remove and make again, and is blind to a disk mounted over it.
    while True:
        watched = _identity(folder)
        with suppress(FileNotFoundError, PermissionError):
            ticks = watchfiles.watch(
                folder,
                recursive=folder == root,
                watch_filter=matters,
                rust_timeout=_TICK_MILLISECONDS,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            )
            for number, changes in enumerate(ticks):
                if (
                    not watched
                    or _identity(folder) != watched
                    or any(Path(changed) == folder for _, changed in changes)
                ):
                    break
                if changes or number == 0:
                    yield
        if not _identity(folder):
            yield
        while not _identity(folder):
            time.sleep(_TICK_MILLISECONDS / 1000)


def _identity(folder: Path) -> tuple[int, int] | None:
    """Return a folder's device and inode, or None while it is gone or cannot be read."""
    with suppress(OSError), os.scandir(folder):
        found = folder.stat()
        return found.st_dev, found.st_ino
    return None
