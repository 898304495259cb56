"""The parts of BM25 on which the index, which chooses candidates, and the ranking, which orders them, must agree."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from graphkb.text.passages import Passage

SATURATION = 1.2  # BM25's k1
HEADING_WEIGHT = 1.5  # a word in the passage's own heading; the first passage also has the node's title
CONTEXT_WEIGHT = 0.7  # a word in its document's title, its tags or the names it is about


class Candidate(NamedTuple):
    """A passage, with `body`, `heading` and `context` as tokens joined by spaces."""

    id: int
    node: str
    time: int
    type: str
    importance: float | None
    session: int | None
    speaker: str | None
    body: str
    heading: str
    context: str
    passage: Passage

    def holds(self, phrases: Iterable[str]) -> bool:
        text = f" {self.body} {self.heading} {self.context} "
        return any(f" {phrase} " in text for phrase in phrases)


def rarity(matches: int, total: int) -> float:
    """Return the inverse document frequency, in the form that stays positive even in a store of three notes."""
    return math.log(1 + (max(total, matches) - matches + 0.5) / (matches + 0.5))
