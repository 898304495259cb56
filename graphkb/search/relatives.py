"""Memories on one matter, of which the newer may have overtaken the older. The caller judges whether it has."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

from graphkb.store.index import search
from graphkb.store.view import View
from graphkb.text import words
from graphkb.text.terms import Term
from graphkb.text.word_lists import WordLists

# The strength of a relation is the texts' closeness, with these on top.
CHANGE_BONUS = 0.18  # if the newer says that something has changed
RARE_WORD_BONUS = 0.1  # for a word that these two alone hold, and less for one that more do
MOST_FOR_WORDS = 0.25
MOST_FOR_A_CLOSER = 0.15  # is taken off if the newer is closer to a third
OTHER_TYPE_BONUS = -0.12
HAPPENING_BONUS = -0.2  # a task tells of no change, and an event stays true whatever follows
RELATED = 0.55

_COMMON = 20  # texts that hold a word
_CHANGES = WordLists(__file__).words("changes")
_STOP_STEMS = frozenset(map(words.stem, words.STOP_WORDS))
_IDENTIFIER = re.compile(r"\b[^\W_]++(?:[_/]\w++)++")


@dataclass
class Text:
    written: str
    type: str
    tokens: str = ""  # as the index has them, if that is known

    def __post_init__(self) -> None:
        self.type = self.type.casefold()

    @cached_property
    def stems(self) -> set[str]:
        """Its telling stems. An identifier's are one, so that ERR_4012 and ERR_4013 share nothing."""
        if self.tokens and "_" not in self.written and "/" not in self.written:
            return content(self.tokens.split())
        identifiers = (" ".join(words.tokens(each)) for each in _IDENTIFIER.findall(self.written))
        return content([*words.tokens(_IDENTIFIER.sub(" ", self.written)), *identifiers])

    @cached_property
    def announces_change(self) -> bool:
        return announces_change(self.written)


def announces_change(text: str) -> bool:
    said = words.split(words.prepare(text).lower())
    return not _CHANGES.isdisjoint([*said, *map("-".join, pairwise(said))])


def content(stems: Sequence[str]) -> set[str]:
    return set(stems) - _STOP_STEMS or set(stems)


def rarities(view: View) -> Callable[[str], float]:
    """Return a function that weighs a stem which two texts share: 1 if no third holds it."""

    @cache
    def rarity(stem: str) -> float:
        holders = 0 if stem.isdigit() else view.index.read(search.count, Term(stem, (stem,)), _COMMON)
        return 1 / max(holders - 1, 1) if 0 < holders < _COMMON else 0

    return rarity


def closeness_of_words(old: Text, new: Text) -> float:
    """Stand in for the closeness of texts that have no vectors."""
    return len(old.stems & new.stems) / (min(len(old.stems), len(new.stems)) + 1)


def strength(old: Text, new: Text, closeness: float, nearest: float, rarity: Callable[[str], float]) -> float:
    """Measure how likely the new text is to outdate the old. `nearest` is its closeness to the closest older one."""
    total = (
        closeness - min(max(nearest - closeness, 0), MOST_FOR_A_CLOSER) + (CHANGE_BONUS if new.announces_change else 0)
    )
    if old.type and new.type and old.type != new.type:
        total += OTHER_TYPE_BONUS
    if old.type == "event" or (new.type == "task" != old.type):
        total += HAPPENING_BONUS
    if total <= 0:  # which saves looking the words up
        return total
    return total + min(RARE_WORD_BONUS * sum(map(rarity, old.stems & new.stems)), MOST_FOR_WORDS)
