"""Finds files by patterns in which `*` and `?` stay within a name, and `**` is any number of folders."""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePath

from graphkb.files.vaults import NEVER_ENTERED

_PUNCTUATION = " _-,;:!?.'\"()[]{}@*/"


def find(root: Path, patterns: Iterable[str], skipping: Sequence[str] = ()) -> list[str]:
    """List the files that fit, pattern by pattern, never outside the root. A folder's name stands for all in it."""
    skipped = [_parts(root, each if "/" in each.rstrip("/") else f"**/{each}") for each in skipping]
    found: dict[str, None] = {}
    for pattern in patterns:
        names = (name for name in _expand(root, _parts(root, pattern)) if (root / name).resolve().is_relative_to(root))
        kept = (name for name in names if not any(_fits([*each, "**"], name.split("/")) for each in skipped))
        found |= dict.fromkeys(sorted(kept, key=as_people_sort))
    return list(found)


def as_people_sort(name: str) -> tuple[list[int], str]:
    """Return a sort key: punctuation, then digits, then letters whatever their case or accents."""
    letters = [each for each in unicodedata.normalize("NFD", name.casefold()) if not unicodedata.combining(each)]
    return [_PUNCTUATION.index(each) - 100 if each in _PUNCTUATION else ord(each) for each in letters], name.swapcase()


def _parts(root: Path, pattern: str) -> list[str]:
    path = PurePath(os.path.normpath(pattern.replace("\\", "/")))
    return list((path.relative_to(root) if path.is_relative_to(root) else path).parts)


def _expand(root: Path, parts: list[str]) -> Iterator[str]:
    plain = next((at for at, part in enumerate(parts) if "*" in part or "?" in part), len(parts))
    start, rest = root.joinpath(*parts[:plain]), parts[plain:] or ["**"]
    if ".." in parts or not start.is_relative_to(root) or "\0" in str(start):
        return
    if plain == len(parts) and os.path.isfile(start):
        yield start.relative_to(root).as_posix()
    if set(parts[:plain]) & set(NEVER_ENTERED):
        return
    for folder, folders, names in os.walk(start):
        above = Path(folder).relative_to(start).parts
        deeper = "**" in rest or len(above) + 1 < len(rest)
        folders[:] = [each for each in folders if deeper and each not in NEVER_ENTERED]
        yield from ("/".join([*parts[:plain], *above, name]) for name in names if _fits(rest, [*above, name]))


def _fits(pattern: Sequence[str], path: Sequence[str]) -> bool:
    reached = {0}  # how much of the path the pattern so far can cover
    for part in pattern:
        if part == "**":
            reached = set(range(min(reached), len(path) + 1)) if reached else reached
        else:
            literal = part.replace("[", "[[]")
            reached = {at + 1 for at in reached if at < len(path) and fnmatchcase(path[at], literal)}
    return len(path) in reached
