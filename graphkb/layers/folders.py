"""Projects that are named after their folder, as MemoryKit names them."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

from graphkb import config
from graphkb.files import text
from graphkb.model.access import GLOBAL, Space
from graphkb.model.limits import LABEL_CHARACTERS
from graphkb.operations import projects
from graphkb.operations.workspace import Workspace
from graphkb.store.view import View

VARIABLE = "MEMORYKIT_PROJECT"
ROOT_NAME = ".memorykit"

_SHORTEST_NAME = 3
_MANIFESTS = (
    "package.json",
    "pyproject.toml",
    "setup.py",
    "Cargo.toml",
    "go.mod",
    "pom.xml",
    "composer.json",
    "Gemfile",
)


class Folder(NamedTuple):
    name: str
    path: str = ""  # blank if only a name was given


def current() -> Folder:
    given = config.setting(VARIABLE)
    if given and not given.startswith("${"):  # a client may leave its variable unfilled
        if "\\" in given and os.sep == "/":
            return _named(given.rstrip("\\").rpartition("\\")[2], given)
        path = Path(os.path.abspath(os.path.expanduser(given)))  # noqa: PTH100, PTH111 (a link keeps its own name)
        return _named(path.name, "" if path.name == given and not os.path.isdir(path) else os.path.realpath(path))
    try:
        here = Path.cwd()
    except FileNotFoundError:
        return _named("", "")
    around = (here, *here.parents)
    marked = (
        each
        for marks in ((".git",), _MANIFESTS)
        for each in around
        if any(os.path.exists(each / mark) for mark in marks)
    )
    found = next(marked, here)
    return _named(found.name, str(found))


def project_name(folder_name: str) -> str:
    """Turn a folder's name into a project's. A folder called `global` is a project like any other."""
    name = "".join(filter(str.isprintable, folder_name)).strip()[: LABEL_CHARACTERS - 10] or "default"
    return f"{GLOBAL}-project" if name == GLOBAL else name


def project(view: View, folder: Folder) -> str:
    """Return a folder's project. The first folder to write under a name keeps it, and another gets one of its own."""
    apart = f"{folder.name}-{hashlib.sha256(folder.path.encode()).hexdigest()[:6]}"
    first, own = (projects.details(view, view.caller.space._replace(project=each)) for each in (folder.name, apart))
    if "folder" in own:
        return apart
    holder = first.get("folder", folder.path)
    has_moved = first.get("folder_seen") and not os.path.isdir(holder) and os.path.isdir(folder.path)
    return folder.name if holder == folder.path or not folder.path or has_moved else apart


def where_used(workspace: Workspace) -> Workspace:
    """Move to the current folder's project, if that is in use or was asked for."""
    view = workspace.read()
    name = project(view, current())
    is_used = config.setting(VARIABLE) or any(space.project == name for space in view.readable_spaces())
    return workspace.as_(project=name) if is_used else workspace


def home() -> Path:
    return Path.home() / ROOT_NAME


def root(view: View, space: Space) -> Path:
    """Return where MemoryKit kept a scope. Only its settings are still read from there."""
    if space.project == GLOBAL:
        return home()
    name = projects.details(view, space).get("folder_name", space.project)
    return home() / (GLOBAL if name == project_name(GLOBAL) else str(name))


def _named(name: str, path: str) -> Folder:
    return Folder(project_name(name if len(name) >= _SHORTEST_NAME else ""), text.mended(path))
