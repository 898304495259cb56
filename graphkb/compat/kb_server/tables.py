"""The tables of mcp-kb-server's two SQLite files, in all their layouts."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from graphkb.compat.row_numbers import is_row_number, row_number
from graphkb.errors import quote
from graphkb.files.text import mended
from graphkb.model.ids import Kind
from graphkb.model.limits import LABEL_CHARACTERS
from graphkb.text.dates import iso_time

TYPES: dict[str, Kind] = {"memory": "memory", "source": "source", "kb": "document"}

_UNNAMED_PROJECT = "legacy"

Record = Mapping[str, Any]
T = TypeVar("T")


class OldMemory(NamedTuple):
    address: str
    project: str
    scope: str
    text: str
    tags: list[str] | None
    created_at: int | None
    updated_at: int | None
    expires_at: int | None

    @property
    def only_marks_project(self) -> bool:
        return (self.scope, self.text) == ("system", "_project_init_")


class OldDocument(NamedTuple):
    number: int
    project: str | None
    title: str
    text: str
    origin: str


class OldSource(NamedTuple):
    address: str
    project: str
    slug: str
    name: str
    type: str
    text: str
    origin: str
    created_at: int | None


class OldLink(NamedTuple):
    address: str
    project: str
    ends: list[tuple[Kind, str]]
    relation: str | None
    created_at: int | None


@dataclass
class OldWiki:
    """Each list is oldest first."""

    memories: list[OldMemory] = field(default_factory=list)
    documents: list[OldDocument] = field(default_factory=list)
    sources: list[OldSource] = field(default_factory=list)
    links: list[OldLink] = field(default_factory=list)
    highest_number: int = 0  # that a document is known to have had
    problems: list[str] = field(default_factory=list)


def read(tables: Mapping[str, list[dict[str, Any]]]) -> OldWiki:
    problems: list[str] = []

    def each(table: str, convert: Callable[[Record], T]) -> list[T]:
        found = []
        for row in tables.get(table, ()):
            try:
                found.append(convert(row))
            except (KeyError, ValueError) as error:
                problems.append(f"{table} row {row['rowid']}: it lacks or has a bad value ({error})")
        return found

    def memory(row: Record) -> OldMemory:
        if row.get("expires_at") and iso_time(row["expires_at"]) is None:
            problems.append(f"memory {row['id']}: its expiry {quote(row['expires_at'])} is no time, so it has none")
        moments = (iso_time(row.get(name)) for name in ("created_at", "updated_at", "expires_at"))
        scope = _text(row.get("scope")) or "default"
        return OldMemory(_id(row), _project(row), scope, _text(row["content"]), _tags(row.get("tags")), *moments)

    projects = {row["rowid"]: _project_id(row) or None for row in tables.get("kb_meta", ())}
    memories = sorted(each("memory", memory), key=lambda one: one.created_at or 0)
    documents = each(
        "kb_fts",
        lambda row: OldDocument(
            row_number(row["rowid"]),
            projects.get(row["rowid"]),
            _text(row["title"]),
            _text(row["content"]),
            _text(row.get("source")),
        ),
    )
    links = sorted(each("wiki_links", _link), key=lambda one: one.created_at or 0)
    linked = [end for link in links for kind, end in link.ends if kind == "document" and end.isdecimal()]
    numbers = [*filter(is_row_number, projects), *(one.number for one in documents)]
    numbers += [int(end) for end in linked if len(end) <= 8]
    return OldWiki(memories, documents, each("sources", _source), links, max(numbers, default=0), problems)


def _source(row: Record) -> OldSource:
    slug, name, file_type, origin = (_text(row.get(key)) for key in ("slug", "filename", "file_type", "file_path"))
    return OldSource(
        _id(row), _project(row), slug, name, file_type, _text(row["content"]), origin, iso_time(row.get("ingested_at"))
    )


def _link(row: Record) -> OldLink:
    ends = [(TYPES[row[f"{end}_type"]], _text(row[f"{end}_id"])) for end in ("source", "target")]
    return OldLink(_id(row), _project(row), ends, _text(row.get("relation")) or None, iso_time(row.get("created_at")))


def _id(row: Record) -> str:
    return _text(row["id"]) or f"row-{row['rowid']}"


def _project(row: Record) -> str:
    return _project_id(row) or _UNNAMED_PROJECT


def _project_id(row: Record) -> str:
    """No tool could name a longer one."""
    return _text(row.get("project_id"))[:LABEL_CHARACTERS]


def _text(value: Any) -> str:
    return "" if value is None else value.decode(errors="replace") if isinstance(value, bytes) else mended(str(value))


def _tags(value: Any) -> list[str] | None:
    if not value:
        return None
    try:
        tags = json.loads(value)
    except (ValueError, TypeError, RecursionError):
        return [tag.strip() for tag in _text(value).split(",")]
    return None if tags is None else [_text(tag) for tag in (tags if isinstance(tags, list) else [tags])]
