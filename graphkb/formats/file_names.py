"""File names for exported nodes: legal on every system, usable in a wiki link, and distinct."""

import re
import unicodedata
from collections.abc import Iterable

_UNSAFE = re.compile(r'[<>:"/\\|?*#^\[\]\x00-\x1f\x7f]|^\.|\.$|\.(?=md$)', re.IGNORECASE)
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", re.IGNORECASE)
_MOST_BYTES = 150


def stems(titles: Iterable[tuple[str, str]], reserved: Iterable[str] = ()) -> dict[str, str]:
    """A stem for each (id, title). Of titles that a file system would confuse, the later ones carry their id."""
    taken, found = set(map(_as_compared, reserved)), {}
    for node_id, title in titles:
        stem = _safe(title)
        while _as_compared(stem) in taken:
            stem = f"{stem} ({node_id})"
        taken.add(_as_compared(stem))
        found[node_id] = stem
    return found


def _safe(title: str) -> str:
    short = " ".join(title.split()).encode()[:_MOST_BYTES].decode(errors="ignore").strip()
    stem = _UNSAFE.sub("-", unicodedata.normalize("NFC", short)) or "Untitled"
    return f"_{stem}" if _DEVICE.match(stem) else stem


def _as_compared(stem: str) -> str:
    return unicodedata.normalize("NFKC", stem).casefold()
