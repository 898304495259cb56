"""Makes a page of a file's bytes."""

from dataclasses import replace
from pathlib import Path

from graphkb.files import documents, front_matter, sources, text
from graphkb.model import ids
from graphkb.model.access import Space
from graphkb.model.keys import DOCUMENT_SUFFIXES
from graphkb.model.rows import Node


def page_id(space: Space, path: Path) -> str:
    return ids.derived("document" if path.name.lower().endswith(DOCUMENT_SUFFIXES) else "source", space, str(path))


def parse(node_id: str, space: Space, path: Path, data: bytes) -> tuple[Node, list[str]]:
    """Return the page and what it links to. Raises Unreadable if the bytes give no text."""
    node = Node(id=node_id, space=space, path=str(path), digest=text.digest(data))
    if node.kind == "document":
        return documents.with_text(node, text.read(data))
    file_type = path.suffix[1:].lower()
    return replace(node, title=path.name, type=file_type, **sources.extract(data, file_type)._asdict()), []


def takes_guessing(path: Path, data: bytes) -> bool:
    """Tell whether a file is a table or in a legacy encoding, which an older release may have read otherwise."""
    if path.suffix.lower() in (".csv", ".tsv"):
        return True
    return not (data.isascii() or data.startswith(b"%PDF-") or text.encoding_of(data) == "utf-8-sig")


def refreshed(stored: Node, read: Node) -> Node:
    """Return the page with its file's new content. What was set by hand stays, and the old front matter's goes."""
    said = front_matter.read(stored.front_matter)
    return replace(
        stored.revived(),
        **{name: getattr(read, name) for name in ("title", "text", "front_matter", "names", "places", "digest")},
        tags=tuple(dict.fromkeys([*read.tags, *(tag for tag in stored.tags if tag not in said.tags)])),
        type=read.type or ("" if stored.type == said.type else stored.type),
    )
