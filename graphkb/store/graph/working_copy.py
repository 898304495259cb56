"""One process's own copy of the graph: a snapshot, plus the journal's tail applied on top.

It is never checkpointed, because Kùzu 0.11 can corrupt data when it does, and its file then grows without bound. Every
change therefore stays in the engine's memory, and the copy counts what it has taken so that it can be replaced in time.
"""

import sys
from collections import Counter
from contextlib import suppress

from graphkb.store.disk.cache import Cache, Scratch
from graphkb.store.graph import engine, tables
from graphkb.store.graph import steps as graph_steps
from graphkb.store.graph.engine import Engine
from graphkb.store.graph.snapshots import Snapshots
from graphkb.store.journal.journal import Journal

MEMORY_BUDGET = 120 << 20  # of a small graph's 256 MB; the rest is for running queries

# What a change costs the engine. Cells of one column share their cost within a transaction and a block of rows.
_INSERT_BYTES = 2_500
_CELL_BYTES = 45_000
_BLOCK_ROWS = 2048


class WorkingCopy:
    def __init__(self, cache: Cache, snapshots: Snapshots) -> None:
        self._scratch = Scratch(cache)
        self.used = 0
        try:
            file = self._scratch.path / "graph"
            while (snapshot := snapshots.newest()) and not snapshot.copy_to(file):
                pass
            self.base = self.position = snapshot.mark.position if snapshot else 0
            size = file.stat().st_size if snapshot else 0
            # A larger graph takes longer to replace, so it must hold more changes meanwhile.
            self.budget = MEMORY_BUDGET + size // 2
            # Kùzu pads a new file's header with whatever this process last had in memory, which may be a secret.
            kept_in = file if snapshot else None
            self.engine = Engine(kept_in, data_bytes=size, pool_bytes=engine.POOL_BYTES + size * 3 // 4)
            if not snapshot:
                tables.create(self.engine)
        except BaseException:
            self._scratch.discard()
            raise

    def advance(self, journal: Journal, position: int) -> bool:
        """Applies the journal up to `position` in one transaction. False, with nothing done, if that does not fit."""
        if position <= self.position:
            return True
        steps: list[graph_steps.Step] = []
        cells: Counter[str] = Counter()
        cost, blocks = 0, position // _BLOCK_ROWS + 2
        for query, values in graph_steps.between(journal, self.position, position):
            steps.append((query, values))
            cost += _INSERT_BYTES + 2 * sum(len(value) for value in values.values() if isinstance(value, str))
            if query.name.startswith(("set_", "retire_")):
                cells[query.text] += 1
                cost += _CELL_BYTES * (cells[query.text] <= blocks)
            if self.used + cost > self.budget:
                return False
        self.engine.do("begin")
        # How many links an entity's change touches is known only afterwards. Each is stored twice.
        batched = graph_steps.batched(steps, position)
        touched = sum(found["cells"] for step in batched for found in self.engine.run(*step))
        self.engine.do("commit")
        self.position, self.used = position, self.used + cost + 2 * _CELL_BYTES * min(touched, blocks)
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
