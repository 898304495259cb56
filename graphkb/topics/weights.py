"""How much an entry counts for, apart from how well it matches: by its age, type, status and weight."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from graphkb.model import times
from graphkb.topics.model import Entry

RECENCY_SHARE = 0.2
STALENESS_SHARE = 0.2  # the most that an active entry loses on top, from two half-lives on
FAVOURED = 1.5  # for the entries of a topic that a search favours


class Emphasis(NamedTuple):
    types: Mapping[str, float]
    statuses: Mapping[str, float]
    weights: Mapping[str, float]

    def of(self, entry: Entry) -> float:
        return self.types.get(entry.type, 1) * self.statuses.get(entry.status, 1) * self.weights.get(entry.weight, 1)


SEARCHING = Emphasis(
    {"decision": 1.1, "skill": 1.08, "finding": 1.05, "milestone": 1.05},
    {"pending": 1.08, "in_progress": 1.05, "resolved": 0.9, "completed": 0.88}
    | {"superseded": 0.85, "archived": 0.7, "cancelled": 0.65},
    {"high": 1.15, "low": 0.8},
)
PACKING = Emphasis(
    {"decision": 1.5, "finding": 1.3, "milestone": 1.2, "skill": 1.2, "task": 1.1},
    {"pending": 1.1, "in_progress": 1.1, "blocked": 1.05},
    {},
)


def freshness(entry: Entry, now: int, half_life_days: float) -> float:
    half_lives = max(now - entry.epoch * times.SECOND, 0) / times.DAY / half_life_days
    goes_stale = entry.status == "active" and entry.type != "decision" and entry.weight != "high"
    staleness = min(max(half_lives - 2, 0) / 2, 1) if goes_stale else 0
    return (1 - RECENCY_SHARE * (1 - math.pow(0.5, half_lives))) * (1 - STALENESS_SHARE * staleness)
