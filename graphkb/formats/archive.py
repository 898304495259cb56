"""A whole store as JSON lines: a header, each commit followed by the rows that it wrote, and a closing count."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from graphkb.errors import InvalidArgument
from graphkb.formats import text
from graphkb.model import ids, rows, times
from graphkb.model.rows import Commit, Link, Node

FILE_NAME = "graphkb.jsonl"
VERSION = 1

_MARK = "graphkb_archive"

Entry = tuple[Commit, Sequence[Node | Link]]


def is_archive(start: bytes) -> bool:
    return f'"{_MARK}"' in (text.decode(start) or "").lstrip().partition("\n")[0][:40]


def lines(entries: Iterable[Entry]) -> Iterator[bytes]:
    yield _line({_MARK: VERSION})
    count = 0
    for commit, changed in entries:
        yield _line({"commit": commit._asdict()})
        yield from (b'{"row":' + rows.encode(row) + b"}\n" for row in changed)
        count += len(changed)
    yield _line({"end": {"rows": count}})


def read(path: Path) -> Iterator[Entry]:
    """Raises at the first line that is wrong, and at the end if the file was cut short."""
    commit, changed, count, ended = None, list[Node | Link](), 0, False
    for number, line in enumerate(text.lines(path), 1):
        try:
            if not line.strip():
                continue
            ((kind, value),) = json.loads(line).items()
            if ended or (kind == "row" and commit is None):
                raise ValueError("it is out of place")
            if kind == "row":
                changed.append(checked_row(value))
                count += 1
            elif kind in ("commit", "end"):
                if commit and changed:
                    yield commit, changed
                commit, changed, ended = checked_commit(value) if kind == "commit" else None, [], kind == "end"
                if ended and value["rows"] != count:
                    raise ValueError(f"it counts {value['rows']} rows, and there are {count}")
            elif kind != _MARK:
                raise ValueError("it is neither a commit nor a row")
            elif not isinstance(value, int) or value < VERSION:
                raise ValueError(f"its version should be {VERSION}")
            elif value > VERSION:
                raise InvalidArgument(f"{path} was written by a later graphkb. Upgrade, then import it again.")
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError) as error:
            cause = _first_problem(error) if isinstance(error, ValidationError) else str(error)[:200]
            raise InvalidArgument(
                f"Line {number} of {path} is damaged ({cause}). Nothing was imported. Mend it, or export again."
            ) from None
    if not ended:
        raise InvalidArgument(f"{path} is cut short: its last line is missing. Nothing was imported. Export again.")


def _line(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


@cache
def _adapter(shape: type) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def checked_commit(value: Any) -> Commit:
    commit: Commit = _adapter(Commit).validate_python(value)
    _line(commit)  # half of a surrogate pair cannot be stored
    times.to_datetime(commit.time)
    return commit


def checked_row(value: Any) -> Node | Link:
    if not ids.is_id(value["id"]):
        raise ValueError("its id is not one of graphkb's")
    shape = Link if ids.is_link(value["id"]) else Node
    if unknown := value.keys() - shape.__dataclass_fields__.keys():
        raise ValueError(f"it has the unknown field {min(unknown)}")
    row: Node | Link = _adapter(shape).validate_python(value)
    rows.encode(row)
    for moment in (row.created_at, row.updated_at, row.version, getattr(row, "expires_at", None)):
        times.to_datetime(moment or 0)
    if isinstance(row, Node) and (len(row.places) % 2 or len(row.vector) not in (0, 2)):
        raise ValueError("its places or vector are incomplete")
    return row


def _first_problem(error: ValidationError) -> str:
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
