"""Reads MemoryKit's folders: one for `global`, and inside it one for each project."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from graphkb.files import text
from graphkb.layers import cards, policy
from graphkb.layers.folders import ROOT_NAME
from graphkb.layers.model import LAYERS, Card, Labels, Layer
from graphkb.model.limits import MEMORY_BYTES, NAME_CHARACTERS

GRAPH_FILE = "entity-graph.json"

_HEADING = re.compile(r"##?(\s|$)")
_REQUIRED = ("tags", "importance", "created")


class OldEntry(NamedTuple):
    layer: Layer
    file: str
    card: Card
    labels: Labels


class OldEntity(NamedTuple):
    name: str
    type: str
    entry_ids: list[str]


class OldEdge(NamedTuple):
    source: str
    type: str
    target: str
    entry_id: str


@dataclass
class OldScope:
    name: str | None  # None for the global one
    is_initialized: bool
    entries: list[OldEntry] = field(default_factory=list)
    entities: list[OldEntity] = field(default_factory=list)
    edges: list[OldEdge] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def locate(path: Path) -> Path | None:
    """Find the store or the one scope that a folder is, or the store in a home folder."""
    if os.path.isdir(path / ROOT_NAME):
        return path / ROOT_NAME
    found = os.path.isdir(path) and (path.name == ROOT_NAME or _is_scope(path) or _projects(path))
    return path if found else None


def read(folder: Path) -> list[OldScope]:
    """Read a folder's scopes. One with projects in it is a whole store, whatever it is called."""
    projects = _projects(folder)
    own = _scope(folder, None if projects or folder.name == ROOT_NAME else folder.name)
    return [own, *(_scope(each, text.mended(each.name)) for each in projects)]


def _is_scope(folder: Path) -> bool:
    return os.path.isfile(folder / policy.FILE_NAME) or any(_files(folder / layer) for layer in LAYERS)


def _projects(root: Path) -> list[Path]:
    """List the projects' folders. A project that is named after a layer has its folders inside that layer's."""
    return sorted(filter(_is_scope, filter(os.path.isdir, root.iterdir())))


def _files(folder: Path) -> list[Path]:
    return sorted(each for each in folder.glob("*.[mM][dD]") if not each.name.startswith("._"))


def _scope(folder: Path, name: str | None) -> OldScope:
    scope = OldScope(name, os.path.isfile(folder / "working" / "session.md"))
    scope.settings, scope.problems = policy.read(folder / policy.FILE_NAME)
    for layer in LAYERS:
        for file in _files(folder / layer):
            for line, block in _blocks(_content(file, scope)):
                card, labels = cards.read(block)
                lacking = [each for each in _REQUIRED if getattr(labels, each) is None]
                if not card.what:
                    lacking.append("what")
                if lacking:
                    scope.problems.append(f"{file}:{line}: the entry has no usable {' or '.join(lacking)}")
                elif len(block.encode()) > MEMORY_BYTES:
                    scope.problems.append(f"{file}:{line}: the entry is over the limit of 1 MiB for a memory")
                else:
                    scope.entries.append(OldEntry(layer, file.name, card, labels))
    if os.path.exists(folder / GRAPH_FILE):
        _read_graph(folder / GRAPH_FILE, scope)
    return scope


def _content(file: Path, scope: OldScope) -> str:
    try:
        return text.read(text.file_bytes(file))
    except text.Unreadable as error:
        scope.problems.append(text.mended(f"{file}: {error.detail}"))
        return ""


def _blocks(content: str) -> Iterator[tuple[int, str]]:
    """Yield each entry, with the number of its first line. Headings and rules between entries belong to none."""
    blocks: dict[int, list[str]] = {}
    lines: list[str] = []
    in_code = False
    for number, line in enumerate(content.split("\n"), 1):
        if line.startswith(cards.TITLE):
            lines, in_code = blocks.setdefault(number, []), False
        in_code ^= line.count("```") % 2 == 1
        if in_code or not (_HEADING.match(line) or line.strip() == "---"):
            lines.append(line)
    return ((number, "\n".join(lines)) for number, lines in blocks.items())


def _read_graph(file: Path, scope: OldScope) -> None:
    try:
        graph = json.loads(_content(file, scope).strip() or "{}")
        entities, edges = graph.get("entities", {}).items(), [*graph.get("edges", ())]
    except (ValueError, AttributeError, TypeError, RecursionError) as error:
        scope.problems.append(f"{file}: it is not a JSON object of entities and edges ({error})")
        return
    for name, entity in entities:
        entry_ids = entity.get("entry_ids", []) if isinstance(entity, dict) else None
        if _name(name) and isinstance(entry_ids, list):
            scope.entities.append(OldEntity(_name(name), _name(entity.get("type")), list(map(_name, entry_ids))))
        else:
            scope.problems.append(f"{file}: the entity {name[:80]!r} needs a name and a list of entry_ids")
    for number, edge in enumerate(edges, 1):
        parts = [
            _name(edge.get(key)) if isinstance(edge, dict) else "" for key in ("from", "relation", "to", "entry_id")
        ]
        if all(parts[:3]):
            scope.edges.append(OldEdge(*parts))
        else:
            scope.problems.append(f"{file}: edge {number} needs from, relation and to")


def _name(value: object) -> str:
    return " ".join(text.mended(value).split())[:NAME_CHARACTERS] if isinstance(value, str) else ""
