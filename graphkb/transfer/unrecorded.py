"""Recognises the files that were exported without a record, by an earlier graphkb or before the record was lost.

Such a file is graphkb's if it has an export's shape, and each line is either the export's own wording or a text that
the store has held, even if it was purged since. So a note with one line of the user's in it is the user's.
"""

import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from graphkb.model.rows import Link, Node
from graphkb.operations.workspace import Workspace
from graphkb.store.screen import Remains
from graphkb.store.view import View


class Shape(NamedTuple):
    places: Sequence[str]  # globs
    start: str  # a pattern that such a file begins with
    lines: Sequence[str]  # patterns of whole lines, whose groups are stored texts
    beside: str = ""  # for a shape that any page might have: what the folder's index.md must begin with


_BLANK = r"\s*"
_ESCAPING = re.compile(r"\[\[[^\[\]|]*\||\\u[0-9a-f]{4}|[\\\s\[\]|<`!]")


def shapes_of(module_file: str) -> list[Shape]:
    """Read the shapes that an exporter keeps in the `.toml` file of its own name."""
    listed = tomllib.loads(Path(module_file).with_suffix(".toml").read_text("utf-8"))
    return [Shape(**each) for each in listed["shape"]]


def find(workspace: Workspace, root: Path, shapes: Iterable[Shape]) -> list[str]:
    """List such files by their paths from the root."""
    shaped = [(path, shape, page) for shape in shapes for path, page in _with_shape(workspace, root, shape)]
    if not shaped:
        return []
    view = workspace.read()
    stored, purged = set(_stored_texts(view, root)), Remains(view)
    return [
        path.relative_to(root).as_posix()
        for path, shape, page in shaped
        if all(
            _is_exported(line, shape, lambda text: text in stored or purged.knows(text)) for line in page.splitlines()
        )
    ]


def texts_of(row: Node | Link) -> set[str]:
    """Return a row's lines and names, in the form in which an export's are compared with them."""
    if isinstance(row, Link):
        return {_bare(row.type)}
    return set(map(_bare, (row.title, row.type, row.status, row.origin, row.path, *row.content.splitlines())))


def _with_shape(workspace: Workspace, root: Path, shape: Shape) -> Iterator[tuple[Path, str]]:
    if shape.beside and not any(_with_shape(workspace, root, Shape(("index.md",), shape.beside, ()))):
        return
    for path in (path for place in shape.places for path in root.glob(place)):
        with suppress(OSError, UnicodeDecodeError):
            is_plain = path.is_file() and not path.is_symlink() and workspace.may_reach(path)
            if is_plain and re.match(shape.start, page := path.read_text(encoding="utf-8")):
                yield path, page


def _stored_texts(view: View, root: Path) -> Iterator[str]:
    """Yield every line that the caller's rows have held, but for those that were ingested from this very folder."""
    for _, rows in view.journal.commits(view.position):
        for row in (row for row in rows if view.caller.sees(row.space)):
            if not (isinstance(row, Node) and row.path and Path(row.path).is_relative_to(root)):
                yield from texts_of(row)


def _is_exported(line: str, shape: Shape, was_stored: Callable[[str], bool]) -> bool:
    fitting = filter(None, (re.fullmatch(pattern, line) for pattern in (_BLANK, *shape.lines)))
    return any(all(was_stored(_bare(text)) for text in found.groups() if text) for found in fitting)


def _bare(text: str) -> str:
    """Strip what an export may have added or changed, to escape a text or to lead a link to its file."""
    return _ESCAPING.sub("", text)
