"""Walks a folder as git would, and says what it passed over and why."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from graphkb.formats import export_record, text
from graphkb.model.keys import DOCUMENT_SUFFIXES, SOURCE_SUFFIXES

if TYPE_CHECKING:
    from pathspec import Pattern

IGNORE_FILES = (".gitignore", ".graphkbignore")

Reason = Literal["ignored", "hidden", "symlink", "unsupported", "unreadable", "exported"]


class Found(NamedTuple):
    path: Path
    skipped: Reason | None = None
    files: int = 1  # how many a skipped folder holds


class _Rule(NamedTuple):
    folder: Path
    line: str
    pattern: "Pattern"

    def names(self, path: Path, is_folder: bool) -> bool:
        """Whether the pattern is about this very path. pathspec also matches all below a folder that it names."""
        slash = "/" * is_folder
        if "/" not in self.line.removeprefix("!").removeprefix("**/").rstrip("/ "):
            return bool(self.pattern.match_file(path.name + slash))
        relative = path.relative_to(self.folder)
        if self.line.rstrip().endswith("/**"):
            return bool(self.pattern.match_file(relative.as_posix()))
        above = len(relative.parts) > 1 and self.pattern.match_file(f"{relative.parent.as_posix()}/")
        return bool(self.pattern.match_file(relative.as_posix() + slash)) and not above


def walk(root: Path, *, excluding: Path) -> Iterator[Found]:
    """Every file under `root` in a fixed order, with a skipped folder as one item.

    A wiki that was exported into the tree is passed over, or each round of export and ingest would double the graph.
    """
    pending, exported = [(root, _rules_above(root))], set[Path]()
    while pending:
        folder, inherited = pending.pop()
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
            rules = inherited + _rules_in(folder)
            if folder != root:
                exported.update(folder / name for name in export_record.read(folder))
        except OSError:
            yield Found(folder, "unreadable")
            continue
        for entry in entries:
            path, is_folder = folder / entry.name, entry.is_dir(follow_symlinks=False)
            if path == excluding or entry.name == ".git":
                continue
            reason = _reason(entry, is_folder, _is_ignored(path, is_folder, rules))
            if not is_folder:
                yield Found(path, reason or ("exported" if path in exported else None))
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
    if not is_folder and not (entry.is_file() and entry.name.lower().endswith(DOCUMENT_SUFFIXES + SOURCE_SUFFIXES)):
        return "unsupported"
    return None


def _is_ignored(path: Path, is_folder: bool, rules: list[_Rule]) -> bool:
    """The last rule that names it decides, and the nearest file's rules come last."""
    return next((bool(rule.pattern.include) for rule in reversed(rules) if rule.names(path, is_folder)), False)


def _rules_above(root: Path) -> list[_Rule]:
    """git's rules count from the top of the repository, and graphkb's own from any folder above."""
    rules: list[_Rule] = []
    top = next((folder for folder in (root, *root.parents) if os.path.exists(folder / ".git")), None)
    for folder in reversed((root, *root.parents)):
        if folder == top:
            rules += _read_rules(top, top / ".git" / "info" / "exclude")
        if folder != root:
            rules += _rules_in(folder, IGNORE_FILES if top and folder.is_relative_to(top) else IGNORE_FILES[1:])
    return rules


def _rules_in(folder: Path, names: tuple[str, ...] = IGNORE_FILES) -> list[_Rule]:
    return [rule for name in names for rule in _read_rules(folder, folder / name)]


def _read_rules(folder: Path, file: Path) -> list[_Rule]:
    if not os.path.isfile(file):
        return []
    from pathspec import GitIgnoreSpec

    rules = []
    for line in (text.decode(file.read_bytes()) or "").split("\n"):
        with suppress(ValueError):  # git passes over a malformed pattern too
            patterns = GitIgnoreSpec.from_lines([line]).patterns
            rules += [_Rule(folder, line, pattern) for pattern in patterns if pattern.include is not None]
    return rules
