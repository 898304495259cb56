"""The graph as it stood at earlier positions of the journal: throwaway copies, of which the last few are kept."""

import threading
from collections.abc import Mapping
from functools import partial
from typing import Any

from graphkb.errors import CLOSED, StorageError
from graphkb.store.disk.cache import Cache
from graphkb.store.graph.engine import Record
from graphkb.store.graph.queries import Query
from graphkb.store.graph.snapshots import Snapshots
from graphkb.store.graph.working_copy import WorkingCopy
from graphkb.store.journal.journal import Journal
from graphkb.store.journal.records import Mark

MOST_KEPT = 3
FEW_CHANGES = 1800  # so many are applied more quickly than a child process builds a snapshot


class PastGraphs:
    """The kept graphs of the past. They have a lock of their own, so the present never waits for them."""

    def __init__(self, cache: Cache, journal: Journal) -> None:
        self._cache, self._journal = cache, journal
        self._snapshots = Snapshots(cache, journal)
        self._lock = threading.RLock()
        self._copies: dict[Mark | None, WorkingCopy] = {}  # the longest unused first
        self._closed = False

    def ask(self, query: Query, parameters: Mapping[str, Any], position: int) -> list[Record]:
        """Answer from a graph that holds the journal up to `position`, and no further."""
        with self._lock:
            if self._closed:
                raise StorageError(CLOSED)
            mark = self._journal.mark_from(position) if position else Mark()  # which a purge or a restore changes
            copy = self._copies.pop(mark, None) or self._copy_at(position)
            try:
                found = copy.engine.run(query, parameters)
            except BaseException:
                copy.discard()
                raise
            self._copies[mark] = copy
            self.drop(keeping=MOST_KEPT)
            return found

    def drop(self, keeping: int = 0) -> None:
        with self._lock:
            while len(self._copies) > keeping:
                self._copies.pop(next(iter(self._copies))).discard()

    def close(self) -> None:
        self._closed = True
        self.drop()

    def _copy_at(self, position: int) -> WorkingCopy:
        """Go on from the published snapshot, or from nothing, if that is near. Otherwise have one built."""
        earlier = WorkingCopy(self._cache, partial(self._snapshots.copy_newest, until=position))
        near = earlier.at(self._journal, position, FEW_CHANGES)
        return near or WorkingCopy(self._cache, partial(self._snapshots.write_throwaway, position))
