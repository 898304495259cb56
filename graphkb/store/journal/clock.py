"""A store's time, which never goes back: what has expired stays so, and later writes have later times.

While the machine's clock is behind the latest time that the store has seen, the store's time waits there.
"""

import logging

from graphkb.model import times
from graphkb.store.disk import state_file
from graphkb.store.disk.cache import Cache
from graphkb.store.journal.journal import Journal

TOLERANCE = 60 * times.SECOND  # a smaller step back is not worth telling of

_STEP = 1000  # between writes while it waits; history shows milliseconds

log = logging.getLogger("graphkb")


class Clock:
    def __init__(self, cache: Cache, journal: Journal) -> None:
        self._note = cache.folder("locks") / "clock"
        self._journal = journal
        self._unsaved = 0
        self._has_warned = False

    def now(self, *, writing: bool = False) -> int:
        latest = self._latest()  # first, or another process could seem to be ahead
        if (now := times.now()) < latest:
            if not self._has_warned and (problem := self.problem()):
                self._has_warned = True
                log.warning("%s", problem)
            now = latest + (_STEP if writing else 0)
        if now > latest:
            self._save(now)
        return now

    def problem(self) -> str:
        latest = self._latest()
        if (now := times.now()) + TOLERANCE >= latest:
            return ""
        return (
            f"This machine's clock says {times.iso(now)}, but the store has seen {times.iso(latest)}, so its time "
            "waits there. Set the clock. If it is right now and was ahead before, run: graphkb doctor --reset-clock"
        )

    def reset(self) -> None:
        self._save(times.now())

    def _latest(self) -> int:
        if noted := state_file.read(self._note):
            return max(int(noted[0]), self._unsaved)
        last = self._journal.records(after=max(self._journal.head().position - 1, 0))
        return self._unsaved or max((record.commit.time for record in last), default=0)

    def _save(self, moment: int) -> None:
        self._unsaved = 0 if state_file.write(self._note, moment) else moment
