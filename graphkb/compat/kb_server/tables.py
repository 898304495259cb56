"""The tables of mcp-kb-server's two SQLite files, in all their layouts."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from graphkb.compat.kb_server import links, write
from graphkb.errors import quote
from graphkb.files.sources import Extracted
from graphkb.files.text import mended
from graphkb.model import ids, keys
from graphkb.model.access import GLOBAL, Space
from graphkb.model.ids import Kind
from graphkb.model.limits import LABEL_CHARACTERS
from graphkb.model.rows import Node
from graphkb.operations import addresses
from graphkb.store.screen import Screen
from graphkb.text.dates import iso_time
from graphkb.transfer.imports import Tables, is_row_number, row_number

_UNNAMED_PROJECT = "legacy"

Record = Mapping[str, Any]
T = TypeVar("T")


class OldLink(NamedTuple):
    address: str
    space: Space
    ends: list[tuple[Kind, str]]
    relation: str | None
    created_at: int | None


class OldWiki:
    """The rows as nodes of one owner, oldest first, each in its project and at its old address."""

    def __init__(self, tables: Tables, owner: Space, screen: Screen) -> None:
        self._tables, self._owner, self._screen = tables, owner, screen
        self._document_projects = {row["rowid"]: _project_id(row) for row in tables.get("kb_meta", ())}
        self.problems: list[str] = []
        self.memories = sorted(self._each("memory", self._memory), key=lambda each: each.created_at or 0)
        self.documents = self._each("kb_fts", self._document)
        self.links = sorted(self._each("wiki_links", self._link), key=lambda each: each.created_at or 0)
        self.sources = self._each("sources", self._source)

    def highest_number(self) -> int:
        """Return the highest number that a document is known to have had."""
        linked = [end for link in self.links for kind, end in link.ends if kind == "document" and end.isdecimal()]
        numbers = [*filter(is_row_number, self._document_projects), *(int(end) for end in linked if len(end) <= 8)]
        return max([*numbers, *(int(addresses.of(each)) for each in self.documents)], default=0)

    def _each(self, table: str, convert: Callable[[Record], T]) -> list[T]:
        found = []
        for row in self._tables.get(table, ()):
            try:
                found.append(convert(row))
            except (KeyError, ValueError) as error:
                self.problems.append(f"{table} row {row['rowid']}: it lacks or has a bad value ({error})")
        return found

    def _memory(self, row: Record) -> Node:
        created, updated, expires = (iso_time(row.get(name)) for name in ("created_at", "updated_at", "expires_at"))
        if row.get("expires_at") and expires is None:
            self.problems.append(
                f"memory {row['id']}: its expiry {quote(row['expires_at'])} is no time, so it has none"
            )
        blank, scope = write.addressed("memory", self._space(row), _id(row)), _text(row.get("scope")) or "default"
        memory = write.as_memory(blank, _text(row["content"]), scope, _tags(row.get("tags")), expires)
        return replace(memory, created_at=created, updated_at=updated or created or 0)

    def _document(self, row: Record) -> Node:
        number, title = row_number(row["rowid"]), _text(row["title"])
        space = self._owner._replace(project=self._document_projects.get(number) or GLOBAL)
        # Another store may have used the same number, so the title is part of the id.
        node_id = ids.derived("document", space, "imported", str(number), self._screen.text(title))
        blank = Node(id=node_id, space=space, aliases=(keys.numbered(keys.DOCUMENTS, number),))
        return replace(blank, title=title, text=_text(row["content"]), origin=_text(row.get("source")))

    def _source(self, row: Record) -> Node:
        slug, name, file_type, origin = (_text(row.get(key)) for key in ("slug", "filename", "file_type", "file_path"))
        blank, time = write.addressed("source", self._space(row), _id(row)), iso_time(row.get("ingested_at"))
        source = write.as_source(blank, name, file_type, Extracted(_text(row["content"])), origin)
        return replace(source, created_at=time, updated_at=time or 0, extra={"slug": slug})

    def _link(self, row: Record) -> OldLink:
        ends = [(links.TYPES[row[f"{end}_type"]], _text(row[f"{end}_id"])) for end in ("source", "target")]
        relation, time = _text(row.get("relation")) or None, iso_time(row.get("created_at"))
        return OldLink(_id(row), self._space(row), ends, relation, time)

    def _space(self, row: Record) -> Space:
        return self._owner._replace(project=_project_id(row) or _UNNAMED_PROJECT)


def _id(row: Record) -> str:
    return _text(row["id"]) or f"row-{row['rowid']}"


def _project_id(row: Record) -> str:
    """Return a row's project, cut to the longest name that a tool could give."""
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
