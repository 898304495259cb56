"""Walks a folder as git would, and says what it passed over and why."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from graphkb.formats import text
from graphkb.model.keys import DOCUMENT_SUFFIXES

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

IGNORE_FILES = (".gitignore", ".graphkbignore")

Reason = Literal["ignored", "hidden", "symlink", "unsupported", "unreadable"]


class Found(NamedTuple):
    path: Path
    skipped: Reason | None = None
    files: int = 1  # how many a skipped folder holds


class _Rules(NamedTuple):
    folder: Path
    patterns: "GitIgnoreSpec"


def walk(root: Path, *, excluding: Path) -> Iterator[Found]:
    """Every file under `root` in a fixed order, with a skipped folder as one item."""
    pending = [(root, _rules_above(root))]
    while pending:
        folder, inherited = pending.pop()
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
            rules = inherited + _rules_in(folder)
        except OSError:
            yield Found(folder, "unreadable")
            continue
        for entry in entries:
            path, is_folder = folder / entry.name, entry.is_dir(follow_symlinks=False)
            if path == excluding or entry.name == ".git":
                continue
            reason = _reason(entry, is_folder, _is_ignored(path, is_folder, rules))
            if not is_folder:
                yield Found(path, reason)
            elif reason:
                yield Found(path, reason, sum(len(files) for _, _, files in os.walk(path)))
            else:
                pending.append((path, rules))


def _reason(entry: os.DirEntry[str], is_folder: bool, ignored: bool) -> Reason | None:
    if ignored:
        return "ignored"
    if entry.name.startswith("."):
        return "hidden"
    if entry.is_symlink():
        return "symlink"
    if not is_folder and not (entry.is_file() and entry.name.lower().endswith(DOCUMENT_SUFFIXES)):
        return "unsupported"
    return None


def _is_ignored(path: Path, is_folder: bool, rules: list[_Rules]) -> bool:
    """The nearest file that has an opinion decides."""
    for folder, patterns in reversed(rules):
        verdict = patterns.check_file(path.relative_to(folder).as_posix() + "/" * is_folder).include
        if verdict is not None:
            return verdict
    return False


def _rules_above(root: Path) -> list[_Rules]:
    """The rules of the repository around `root`, except those that would ignore the very folder that was asked for."""
    line = (root, *root.parents)
    top = next((at for at, folder in enumerate(line) if (folder / ".git").exists()), None)
    if top is None:
        return []
    rules = _read_rules(line[top], line[top] / ".git" / "info" / "exclude")
    for folder in reversed(line[1 : top + 1]):
        rules += _rules_in(folder)
    return [each for each in rules if each.folder == root or not _is_ignored(root, True, [each])]


def _rules_in(folder: Path) -> list[_Rules]:
    return [rules for name in IGNORE_FILES for rules in _read_rules(folder, folder / name)]


def _read_rules(folder: Path, file: Path) -> list[_Rules]:
    if not file.is_file():
        return []
    from pathspec import GitIgnoreSpec

    valid = []
    for line in (text.decode(file.read_bytes()) or "").split("\n"):
        try:
            GitIgnoreSpec.from_lines([line])
        except ValueError:
            continue  # git passes over a malformed pattern too
        valid.append(line)
    return [_Rules(folder, GitIgnoreSpec.from_lines(valid))]
