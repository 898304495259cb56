"""Loads many rows into a new graph through CSV files, which is some fifty times faster than inserting them."""

import csv
import secrets
from collections import Counter
from contextlib import ExitStack, chdir
from pathlib import Path
from typing import Any

from graphkb.model.ids import label_of
from graphkb.store.engine import Engine, EngineError, Record


class Load:
    """For child processes only: loading changes the working directory, and needs more memory than a server should."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files = ExitStack()
        self._writers: dict[tuple[str, ...], Any] = {}
        self._counts: Counter[str] = Counter()
        self._no_value = f"null_{secrets.token_hex(6)}"

    def add_node(self, record: Record) -> None:
        self._add((label_of(record["id"]),), record)
        self._counts["nodes"] += 1

    def add_edge(self, table: str, record: Record) -> None:
        self._add((table, label_of(record["source"]), label_of(record["target"])), record)
        self._counts["edges"] += 1

    def finish_files(self) -> int:
        """Returns their size in bytes."""
        self._files.close()
        return sum(file.stat().st_size for file in self._folder.glob("*.csv"))

    def into(self, engine: Engine, node_query: str) -> None:
        with chdir(self._folder):
            for table in sorted(self._writers, key=len):
                engine.do(node_query if len(table) == 1 else "load_edges", *table, self._no_value)

    def check(self, engine: Engine) -> None:
        for what, query in (("nodes", "count_stored_nodes"), ("edges", "count_stored_edges")):
            found = engine.do(query)[0]["count"]
            if found != self._counts[what]:
                raise EngineError(f"{self._counts[what]} {what} were loaded, but the graph holds {found}")

    def _add(self, table: tuple[str, ...], record: Record) -> None:
        if table not in self._writers:
            path = self._folder / f"{'-'.join(table)}.csv"
            file = self._files.enter_context(path.open("w", encoding="utf-8", newline=""))
            self._writers[table] = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
            self._writers[table].writerow(record)
        self._writers[table].writerow(record.values())
