"""Tells whether a page's file is still as it was read."""

import time
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Literal

from graphkb.formats import text
from graphkb.formats.text import Unreadable
from graphkb.store.view import View

# Empty while the file is as it was read.
State = Literal["", "changed", "gone", "unreadable"]

_SETTLED_SECONDS = 2  # a second write within the coarsest clock's tick leaves a file's times as they were
_WARNINGS = {
    "changed": "A file has changed since it was ingested, so its text here is out of date: read it, or ingest it.",
    "gone": "A file is gone, or is not on this machine, so its text here may be out of date.",
    "unreadable": "A file cannot be read now, so it may have changed since it was ingested.",
}


def of(view: View, page_id: str, path: str, digest: str) -> State:
    """Compare a page's digest with its file's. An unchanged file is read only once in a process."""
    try:
        found = Path(path).stat()
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return "gone"
    except OSError:
        return "unreadable"
    times = (found.st_mtime_ns, found.st_ctime_ns)
    read = _settled_digest if time.time() - max(times) / 1e9 > _SETTLED_SECONDS else _digest
    try:
        return "" if read(path, found.st_ino, found.st_size, times) == digest else "changed"
    except Unreadable as error:
        return "changed" if error.reason == "too_large" else "unreadable"


def warnings(states: Iterable[State]) -> list[str]:
    """Return a sentence for each way in which files differ from their pages."""
    return [_WARNINGS[state] for state in dict.fromkeys(states) if state]


def _digest(path: str, *_signs_of_change: object) -> str:
    return text.digest(text.file_bytes(Path(path)))


_settled_digest = lru_cache(maxsize=4096)(_digest)
