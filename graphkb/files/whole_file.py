"""Writes a file that only its owner can read, and so that a reader sees the old one or the new one, never a part."""

import os
import secrets
import time
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PATIENCE_SECONDS = 2.0

_IN_USE = (5, 32)  # Windows: access denied, sharing violation


def write(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Write a private file whole, and make its folders if need be."""
    make_folder(path.parent)
    with draft(path, durable=durable) as partial:
        partial.write_bytes(data)


def make_folder(folder: Path) -> None:
    """Make a private folder, and those above it that are missing. `mkdir` would give its mode only to the last."""
    if not os.path.isdir(folder):
        if not os.path.lexists(folder.parent) and folder.parent != folder:
            make_folder(folder.parent)
        folder.mkdir(0o700, exist_ok=True)


@contextmanager
def draft(path: Path, mode: int = 0o600, *, durable: bool = True) -> Iterator[Path]:
    """Give an empty file that takes the place of `path` if the block ends well. Close it before that.

    Unless it is `durable` it outlasts a kill but not a power cut, which is much quicker for thousands of files.
    """
    partial = path.with_name(f"{_draft_prefix(path)}-{secrets.token_hex(8)}.partial")
    try:
        partial.touch(mode, exist_ok=False)
        yield partial
        if durable:
            sync(partial)
        replace(partial, path)
        if durable:
            with suppress(OSError):  # some network and FUSE file systems cannot sync a folder
                sync(path.parent)
    finally:
        with suppress(OSError):
            partial.unlink()


def sweep(paths: Iterable[Path]) -> None:
    """Remove the drafts of these files that killed processes left. Nobody may be writing them now."""
    prefixes: defaultdict[Path, set[str]] = defaultdict(set)
    for path in paths:
        prefixes[path.parent].add(_draft_prefix(path))
    for folder, wanted in prefixes.items():
        for partial in folder.glob(".graphkb-*.partial"):
            if partial.name.rpartition("-")[0] in wanted:
                partial.unlink(missing_ok=True)


def _draft_prefix(path: Path) -> str:
    return f".graphkb-{zlib.crc32(os.fsencode(path.name)):08x}"


def replace(source: Path, target: Path) -> Path:
    """Rename a file over another, and wait while Windows refuses because a reader or a virus scanner has one open."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return source.replace(target)
        except PermissionError as error:
            if not is_in_use(error) or time.monotonic() > deadline:
                raise
        time.sleep(0.01)


def is_in_use(error: OSError) -> bool:
    """Tell whether Windows may have refused to move or delete a file because it is open."""
    return getattr(error, "winerror", None) in _IN_USE


def sync(path: Path) -> None:
    """Put a file, or a folder's list of names, on the disk. Windows syncs only what is open for writing."""
    if os.name == "posix" or path.is_file():
        descriptor = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
