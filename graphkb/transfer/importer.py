"""How a format offers itself to `graphkb import`.

A replaced server does so with an `IMPORTER` in the `importer.py` of its folder.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from graphkb.errors import quote
from graphkb.operations.workspace import Workspace
from graphkb.transfer.batches import Imported

_NUMBERS = range(10**17)  # an alias has 18 digits, and later rows count on from the highest

Tables = Mapping[str, list[dict[str, Any]]]


class Found(NamedTuple):
    """The file or folder that is to be imported."""

    path: Path
    start: bytes | None = None  # a file's first bytes
    tables: Tables | None = None  # a SQLite file's
    tags: bool | None = None  # whether observations such as `authored_by:x` name owners; if None, the content decides


class Importer(NamedTuple):
    recognises: Callable[[Found], bool]
    run: Callable[[Workspace, Found], Imported]
    file_names: tuple[str, ...] = ()  # that are looked for in a folder
    is_spread: bool = False  # those files make up one store, so to name one is to name them all
    tables: tuple[str, ...] = ()  # that it reads from SQLite


def is_row_number(value: object) -> bool:
    return isinstance(value, int) and value in _NUMBERS


def row_number(value: Any) -> int:
    if not is_row_number(value):
        raise ValueError(f"its id {quote(value)} is not a whole number of up to 17 digits")
    return int(value)
