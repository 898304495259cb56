"""What the folders around a document tell about its links."""

import os
from collections import defaultdict
from pathlib import Path, PurePath

NEVER_ENTERED = ("node_modules", ".git", "dist", "build")

_MOST_ENTRIES = 50_000  # other writers wait while a tree is listed


def vault_of(folder: Path) -> Path | None:
    """The Obsidian vault that a folder is in."""
    return next((base for base in (folder, *folder.parents) if os.path.isdir(base / ".obsidian")), None)


class Vaults:
    """Asks the disk once for each folder, so it is for one write only."""

    def __init__(self) -> None:
        self._vaults: dict[Path, Path | None] = {}
        self._roots: dict[Path, Path] = {}
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def of(self, folder: Path) -> Path | None:
        if folder not in self._vaults:
            self._vaults[folder] = vault_of(folder)
        return self._vaults[folder]

    def has_file(self, folder: Path, name: str) -> bool:
        """Whether a file's path ends so, anywhere in the folder's vault, else in its repository, else below it."""
        if (wanted := PurePath(name)).is_absolute():
            return os.path.isfile(name)
        if folder not in self._roots:
            repositories = (base for base in (folder, *folder.parents) if os.path.exists(base / ".git"))
            self._roots[folder] = self.of(folder) or next(repositories, folder)
        if (root := self._roots[folder]) not in self._listings:
            self._listings[root] = _folders_by_file(root)
        homes = self._listings[root].get(wanted.name, ())
        return any(PurePath(home, wanted.name).parts[-len(wanted.parts) :] == wanted.parts for home in homes)


def _folders_by_file(root: Path) -> dict[str, list[str]]:
    homes, entries = defaultdict[str, list[str]](list), 0
    for home, folders, files in os.walk(root):
        folders[:] = sorted(each for each in folders if not each.startswith(".") and each not in NEVER_ENTERED)
        for file in files:
            homes[file].append(home)
        if (entries := entries + len(folders) + len(files)) > _MOST_ENTRIES:
            break
    return homes
