"""Loads many rows into a new graph through CSV files, which is some fifty times faster than inserting them."""

import secrets
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack, chdir
from pathlib import Path
from typing import Any, BinaryIO

from graphkb.model.ids import label_of
from graphkb.store.graph.engine import Engine, EngineError, Record

Table = tuple[str, ...]  # a node's label, or an edge's followed by those of its ends


def line(values: Iterable[Any]) -> bytes:
    """A row in the form that `add_lines` takes, for a caller that loads it many times."""
    cells = [
        value.replace('"', '""') if type(value) is str else "" if value is None else str(value) for value in values
    ]
    return ('"' + '","'.join(cells) + '"\n').encode()


class Load:
    """For child processes only: loading changes the working directory, and needs more memory than a server should."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files = ExitStack()
        self._writers: dict[Table, BinaryIO] = {}
        self._tables: list[Table] = []
        self._counts: Counter[str] = Counter()
        self._no_value = f"null_{secrets.token_hex(6)}"

    def add_node(self, record: Record) -> None:
        self._add((label_of(record["id"]),), record)
        self._counts["nodes"] += 1

    def add_edge(self, table: str, record: Record) -> None:
        self._add((table, label_of(record["source"]), label_of(record["target"])), record)
        self._counts["edges"] += 1

    def add_lines(self, table: Table, lines: list[bytes]) -> None:
        """A whole table at once, its header first."""
        with self._new_file(table).open("wb", buffering=1 << 20) as file:
            file.writelines(lines)
        self._counts["nodes" if len(table) == 1 else "edges"] += len(lines) - 1

    def finish_files(self) -> int:
        """Returns their size in bytes."""
        self._files.close()
        return sum(file.stat().st_size for file in self._folder.glob("*.csv"))

    def into(self, engine: Engine, node_query: str) -> None:
        with chdir(self._folder):
            for table in sorted(self._tables, key=len):
                engine.do(node_query if len(table) == 1 else "load_edges", *table, self._no_value)

    def check(self, engine: Engine) -> None:
        for what, query in (("nodes", "count_stored_nodes"), ("edges", "count_stored_edges")):
            found = engine.do(query)[0]["count"]
            if found != self._counts[what]:
                raise EngineError(f"{self._counts[what]} {what} were loaded, but the graph holds {found}")

    def _add(self, table: Table, record: Record) -> None:
        if table not in self._writers:
            self._writers[table] = self._files.enter_context(self._new_file(table).open("wb", buffering=1 << 16))
            self._writers[table].write(line(record))
        self._writers[table].write(line(record.values()))

    def _new_file(self, table: Table) -> Path:
        self._tables.append(table)
        return self._folder / f"{'-'.join(table)}.csv"
