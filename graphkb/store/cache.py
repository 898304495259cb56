"""The `cache/` folder: its locks, and scratch folders that are swept up after a process that was killed."""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

LAYOUT = 6  # raised when the graph's or the index's schema changes; each layout has a folder of its own


class Cache:
    def __init__(self, store: Path) -> None:
        self.store = store
        self.root = store / "cache"

    def folder(self, name: str) -> Path:
        self.root.mkdir(mode=0o700, exist_ok=True)
        folder = self.root / f"v{LAYOUT}" / name
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def has_been_used(self) -> bool:
        return any(self.root.glob("v*/search/*.sqlite"))

    def lock(self, name: str) -> BaseFileLock:
        return FileLock(self.folder("locks") / name, thread_local=False)

    def sweep(self) -> None:
        """Removes the scratch folders whose lock nobody holds."""
        for path in list(self.folder("scratch").iterdir()):
            if path.is_dir():
                with suppress(Timeout):
                    Scratch(self, path.name).discard()


class Scratch:
    """A folder that belongs to this process for as long as it holds the lock beside it."""

    def __init__(self, cache: Cache, name: str | None = None) -> None:
        self.path = cache.folder("scratch") / (name or f"{os.getpid()}-{secrets.token_hex(4)}")
        self._lock = FileLock(self.path.with_suffix(".lock"), thread_local=False)
        self._lock.acquire(blocking=False)
        self.path.mkdir(exist_ok=True)

    def discard(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        self._lock.release()
        with suppress(OSError):
            self.path.with_suffix(".lock").unlink()
