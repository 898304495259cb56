"""The text of a file that is not a document, and where in the file each part of it stands."""

import re
from typing import NamedTuple

from graphkb.files import tables, text
from graphkb.model.rows import Node

_ESCAPES = re.compile(r"\\\\|(?:\\u(?!00[0-9]|202[89])[0-9a-fA-F]{4})+")


class Extracted(NamedTuple):
    text: str
    places: tuple[int, ...] = ()  # see Node.places
    names: tuple[str, ...] = ()


def extract(data: bytes, file_type: str, *, short_rows: bool = True) -> Extracted:
    """Return a file's text, or raise Unreadable with the cause and the remedy."""
    if file_type == "pdf":
        from graphkb.files import pdf

        return _joined(pdf.pages(data))
    content = text.read(data)
    if file_type in ("csv", "tsv"):
        table = tables.read(content, short_rows=short_rows)
        return _joined(table.records)._replace(names=table.titles)
    return Extracted(_unescaped(content) if file_type == "json" else content)


def has_pages(source: Node) -> bool:
    """Tell whether a source's places are pages, and not rows."""
    return "pdf" in (source.type.lower(), (source.path or source.title).lower().rpartition(".")[2])


def gaps(source: Node) -> list[str]:
    """Name the parts of the file that could not be read as they should, each with the cause and the remedy."""
    if has_pages(source):
        from graphkb.files import pdf

        return pdf.unread(source.text)
    return tables.misfits(source.text) if source.type in ("csv", "tsv") else []


def _joined(parts: list[tuple[int, str]]) -> Extracted:
    places: list[int] = []
    line = 1
    for place, part in parts:
        places += (line, place)
        line += part.count("\n") + 1
    return Extracted("\n".join(part for _, part in parts), tuple(places))


def _unescaped(json_text: str) -> str:
    """Write out escapes, so that `caf\\u00e9` is found as a word. The rest stays, so that lines can be cited."""
    return _ESCAPES.sub(
        lambda found: found[0] if found[0] == "\\\\" else text.mended(found[0].encode().decode("unicode_escape")),
        json_text,
    )
