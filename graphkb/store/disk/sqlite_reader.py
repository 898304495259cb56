"""Reads another program's SQLite file without touching it."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

from graphkb.errors import InvalidArgument
from graphkb.store.disk.cache import Cache
from graphkb.store.disk.sqlite import copy_with_log

SIGNATURE = b"SQLite format 3\0"


def read_tables(path: Path, names: Iterable[str], cache: Cache) -> dict[str, list[dict[str, Any]]]:
    """Return the rows of those tables that exist. Read a copy, as opening the file could merge its log into it."""
    try:
        with cache.scratch() as folder, closing(sqlite3.connect(copy_with_log(path, folder / "copy"))) as connection:
            connection.row_factory = sqlite3.Row
            connection.text_factory = lambda data: data.decode(errors="replace")
            present = {row["name"] for row in connection.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")}
            return {
                name: [dict(row) for row in connection.execute(f"SELECT rowid AS rowid, * FROM {name} ORDER BY 1")]
                for name in names
                if name in present
            }
    except sqlite3.Error as error:
        raise InvalidArgument(
            f"{path} cannot be read ({error}). Stop the program that uses it, or restore it."
        ) from error
