"""What the folders around a document tell about its links."""

import os
from collections import defaultdict
from functools import cache
from pathlib import Path, PurePath

NEVER_ENTERED = ("node_modules", ".git", "dist", "build")

_MOST_ENTRIES = 50_000  # other writers wait while a tree is listed


def vault_of(folder: Path) -> Path | None:
    """Find the Obsidian vault that a folder is in."""
    return next((base for base in (folder, *folder.parents) if os.path.isdir(base / ".obsidian")), None)


class Vaults:
    """Asks the disk once for each folder, so it is for one write only."""

    def __init__(self) -> None:
        self.of = cache(vault_of)
        self._root = cache(_root)
        self._listing = cache(_folders_by_file)

    def has_file(self, folder: Path, name: str) -> bool:
        """Tell whether a file's path ends so, in the folder's vault, else in its repository, else below it."""
        if (wanted := PurePath(name)).is_absolute():
            return os.path.isfile(name)
        homes = self._listing(self._root(folder)).get(wanted.name, ())
        return any(PurePath(home, wanted.name).parts[-len(wanted.parts) :] == wanted.parts for home in homes)


def _root(folder: Path) -> Path:
    repositories = (base for base in (folder, *folder.parents) if os.path.exists(base / ".git"))
    return vault_of(folder) or next(repositories, folder)


def _folders_by_file(root: Path) -> dict[str, list[str]]:
    homes, entries = defaultdict[str, list[str]](list), 0
    for home, folders, files in os.walk(root):
        folders[:] = sorted(each for each in folders if not each.startswith(".") and each not in NEVER_ENTERED)
        for file in files:
            homes[file].append(home)
        if (entries := entries + len(folders) + len(files)) > _MOST_ENTRIES:
            break
    return homes
