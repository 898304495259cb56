"""What this store has seen on its own machine's disks. It is kept beside the journal, and is never shared.

It holds ids and digests, and no path, so a purge has nothing to erase in it.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from graphkb.files import whole_file
from graphkb.store.disk.locks import WAIT_SECONDS

FILE_NAME = "files_read.json"


class Folder(NamedTuple):
    """What tells a folder from a mount point that takes its place. A device's number may change at a restart."""

    inode: int
    is_mount: bool

    @classmethod
    def at(cls, path: Path) -> "Folder":
        return cls(path.stat().st_ino, os.path.ismount(path))


@dataclass(frozen=True)
class FilesRead:
    pages: frozenset[str] = frozenset()  # ids
    folders: Mapping[str, Folder] = field(default_factory=dict)

    def folder(self, path: Path) -> Folder | None:
        """Return a folder as it was when a file below it was last read."""
        return self.folders.get(_key(path))


def load(store: Path) -> FilesRead:
    """Return the record. A lost or damaged one counts as empty, which errs towards keeping pages."""
    try:
        saved = json.loads((store / FILE_NAME).read_bytes())
        return FilesRead(frozenset(saved["pages"]), {key: Folder(*each) for key, each in saved["folders"].items()})
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return FilesRead()


def note(store: Path, present: Iterable[str], gone: Iterable[str], folders: Mapping[Path, Folder]) -> None:
    """Record the pages whose files were found, those that were removed, and the folders that were seen."""
    with FileLock(store / f"{FILE_NAME}.lock", timeout=WAIT_SECONDS):
        before = load(store)
        seen = {_key(path): folder for path, folder in folders.items()}
        after = FilesRead(before.pages.union(present).difference(gone), {**before.folders, **seen})
        if after != before:
            saved = {"pages": sorted(after.pages), "folders": after.folders}
            whole_file.write(store / FILE_NAME, json.dumps(saved).encode())


def _key(path: Path) -> str:
    return hashlib.blake2b(os.fsencode(path), digest_size=8).hexdigest()
