"""One process's own copy of the graph: a snapshot, plus the journal's tail applied on top.

It is never checkpointed, because Kùzu 0.11 can corrupt data when it does. Every change therefore stays in the
engine's memory, and the copy counts what it has taken so that it can be replaced in time.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from graphkb.model.ids import label_of
from graphkb.model.rows import Link, Node
from graphkb.store import queries, tables
from graphkb.store.cache import Cache, Scratch
from graphkb.store.engine import Engine, Record
from graphkb.store.journal import Change, Journal
from graphkb.store.snapshots import Snapshots

MEMORY_BUDGET = 120 << 20  # of the engine's 256 MB; the rest is for running queries

# What a change costs the engine. Cells of one column share their cost within a transaction and a block of rows.
_INSERT_BYTES = 2_500
_CELL_BYTES = 45_000
_BLOCK_ROWS = 2048

Step = tuple[queries.Query, Record]


class WorkingCopy:
    def __init__(self, cache: Cache, snapshots: Snapshots) -> None:
        self._scratch = Scratch(cache)
        self.used = 0
        try:
            file = self._scratch.path / "graph"
            while (snapshot := snapshots.newest()) and not snapshot.copy_to(file):
                pass
            self.base = self.position = snapshot.mark.position if snapshot else 0
            self.engine = Engine(file, data_bytes=file.stat().st_size if snapshot else 0)
            if not snapshot:
                tables.create(self.engine)
        except BaseException:
            self._scratch.discard()
            raise

    def advance(self, journal: Journal, position: int, most_changes: int) -> bool:
        """Applies the journal up to `position` in one transaction. False, with nothing done, if that is too much."""
        if position <= self.position:
            return True
        if position - self.position > most_changes:
            return False
        steps: list[Step] = []
        cells: Counter[str] = Counter()
        cost = 0
        for change in journal.changes(self.position, position):
            for query, values in _steps(change):
                steps.append((query, values))
                cost += _INSERT_BYTES + 2 * sum(len(value) for value in values.values() if isinstance(value, str))
                cells[query.text] += query.name.startswith(("set_", "retire_"))
            if self.used + cost > MEMORY_BUDGET:
                return False
        cost += _CELL_BYTES * sum(min(count, position // _BLOCK_ROWS + 2) for count in cells.values())
        if self.used + cost > MEMORY_BUDGET:
            return False
        self.engine.do("begin")
        for query, values in steps:
            self.engine.run(query, values)
        self.engine.do("commit")
        self.position, self.used = position, self.used + cost
        return True

    def discard(self) -> None:
        with suppress(RuntimeError):  # an engine that has failed may fail again here, and the file is going anyway
            self.engine.close()
        self._scratch.discard()
        _return_freed_memory()


def _return_freed_memory() -> None:
    """glibc would keep what each discarded copy used, in the arena of a thread that is gone."""
    if sys.platform == "linux":
        import ctypes

        with suppress(AttributeError):  # other C libraries lack it
            ctypes.CDLL(None).malloc_trim(0)


def _steps(change: Change) -> Iterator[Step]:
    before, after = change
    if isinstance(after, Node):
        yield from _node_steps(before if isinstance(before, Node) else None, after)
        return
    ends, record = (label_of(after.source), label_of(after.target)), tables.link_record(after)
    if isinstance(before, Link):
        for column, value in _differences(tables.link_record(before), record):
            yield (
                queries.get("set_link_column", *ends, column),
                {"source": after.source, "id": after.id, "value": value},
            )
    else:
        yield queries.get("insert_link", *ends), record


def _node_steps(before: Node | None, after: Node) -> Iterator[Step]:
    label, record = label_of(after.id), tables.node_record(after)
    if before:
        for column, value in _differences(tables.node_record(before), record):
            yield queries.get("set_node_column", label, column), {"id": after.id, "value": value}
    else:
        yield queries.get("insert_node", label), record
    old, new = set(before.about if before else ()), set(after.about)
    for entity_id in new - old:
        yield queries.get("insert_about"), tables.about_record(after, entity_id)
    for entity_id in old - new:
        yield queries.get("retire_about"), {"source": after.id, "target": entity_id}


def _differences(before: Record, after: Record) -> list[tuple[str, Any]]:
    return [(column, value) for column, value in after.items() if value != before[column]]
