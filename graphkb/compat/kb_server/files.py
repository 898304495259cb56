"""Reading a project's files by pattern."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from graphkb.compat.kb_server import globs
from graphkb.files import documents, ignoring, text
from graphkb.files.text import Unreadable
from graphkb.model import ids, keys
from graphkb.model.limits import LABEL_CHARACTERS
from graphkb.model.rows import INDEX_ORIGIN, Node
from graphkb.operations.pages import absence, edits
from graphkb.operations.workspace import Workspace
from graphkb.store.transaction import Transaction

_HEADING = re.compile(r"^#[ \t]+(\S.*)", re.MULTILINE)


class File(NamedTuple):
    name: str  # the path from the root, with forward slashes
    path: Path
    content: str | None  # None if it is not text, or cannot be read
    digest: str = ""


def matching(workspace: Workspace, root: Path, patterns: Sequence[str], skipping: Sequence[str] = ()) -> Iterator[File]:
    """Yield the files that fit a pattern. An ignored one counts only if a pattern is its very name."""
    rules = ignoring.Tree(root)
    for name in globs.find(root, patterns, skipping):
        path = root / name
        if name not in patterns and str(path) not in patterns and rules.ignores(path):
            continue
        if workspace.may_reach(path) and not path.resolve().is_relative_to(workspace.store.path):
            try:
                data = text.file_bytes(path)
                yield File(name, path, text.read(data), text.digest(data))
            except Unreadable:
                yield File(text.mended(name), path, None)


def texts(workspace: Workspace, root: Path, patterns: Sequence[str]) -> dict[str, str]:
    """Read the files that fit a pattern and are text, by name."""
    found = {each.name: each.content for each in matching(workspace, root, patterns) if each.content is not None}
    return {name: found[name] for name in sorted(found, key=globs.as_people_sort)}


def as_documents(transaction: Transaction, files: Iterable[File], *, overwrite: bool) -> dict[str, Node | None]:
    """Store files as documents, by name. A file that the project has already, or has forgotten, gets None."""
    space = transaction.caller.space
    by_origin = {
        each["origin"]: each["id"] for each in transaction.ask("documents_but_index", index_origin=INDEX_ORIGIN)
    }
    written: dict[str, Node | None] = {}
    for file in files:
        own_id = ids.derived("document", space, str(file.path))  # as from `ingest`, so that a file is one document
        before = transaction.node(by_origin.get(file.name, own_id))
        if before and not overwrite and (before.is_live(transaction.now) or absence.stays_out(transaction, before)):
            written[file.name] = None
            continue
        content = file.content or ""
        blank = Node(id=own_id, space=space, path=str(file.path), origin=file.name, digest=file.digest)
        heading = _HEADING.search(content)
        title = heading[1].strip()[:LABEL_CHARACTERS] if heading else file.path.stem
        written[file.name] = _put(transaction, before, replace(documents.with_text(blank, content)[0], title=title))
    return written


def _put(transaction: Transaction, before: Node | None, file: Node) -> Node:
    """Store a document read from a file. If it takes the place of another, it keeps that one's ids and links."""
    if before is None:
        number = transaction.next_number(keys.DOCUMENTS)
        return transaction.put(replace(file, aliases=(keys.numbered(keys.DOCUMENTS, number),)))
    edits.set_aside(transaction, before)
    content = ("title", "text", "front_matter", "names", "tags", "type", "path", "origin", "digest")
    return transaction.put(replace(before.revived(), **{name: getattr(file, name) for name in content}))
