"""File names for exported nodes: legal on every system, usable in a wiki link, and distinct."""

import re
import unicodedata
from collections.abc import Iterable

_UNSAFE = re.compile(r'[<>:"/\\|?*#^\[\]`\x00-\x1f\x7f]|^\.|\.$|\.(?=md$)', re.IGNORECASE)
_DEVICE = re.compile(r"(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)", re.IGNORECASE)
_MOST_BYTES = 150


def slug(name: str, most: int, fallback: str = "untitled") -> str:
    """Spell a name as lower-case ASCII words between hyphens."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:most].rstrip("-") or fallback


class Places:
    """Gives out paths. Of those that a file system would confuse, the later ones carry their node's id."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = set(map(_as_compared, reserved))

    def take(self, folders: Iterable[str], title: str, suffix: str, node_id: str) -> str:
        stem = "/".join(map(safe, [*folders, title]))
        while _as_compared(stem + suffix) in self._taken:
            stem = f"{stem} ({node_id})"
        self._taken.add(_as_compared(stem + suffix))
        return stem + suffix


def safe(title: str) -> str:
    short = " ".join(title.split()).encode()[:_MOST_BYTES].decode(errors="ignore").strip()
    stem = _UNSAFE.sub("-", unicodedata.normalize("NFC", short)) or "Untitled"
    return f"_{stem}" if _DEVICE.match(stem) else stem


def _as_compared(stem: str) -> str:
    return unicodedata.normalize("NFKC", stem).casefold()
