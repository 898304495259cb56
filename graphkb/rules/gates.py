"""How a new memory stands to an old one, judged by their words alone."""

from functools import lru_cache
from typing import Literal, NamedTuple

from graphkb.rules import dates, words

Relation = Literal["same", "similar", "conflict"]

LONGEST_COMPARED = 1000  # characters; longer texts are only checked for exact repeats
SAME_SUBJECT = 0.7  # share of words in common, values aside, for a different value to be a conflict
SIMILAR = 0.6

_NEGATIONS = frozenset(("no", "not", "never", "cannot", "without"))
_FILLER = frozenset(map(words.stem, (*words.STOP_WORDS, "always", "now", "longer", "anymore", "currently", "really")))
_VALUES = frozenset(map(words.stem, (*dates.MONTHS, *dates.WEEKDAYS, *dates.NUMBERS, "true", "false"))) - {"may"}


class Claim(NamedTuple):
    subject: frozenset[str]
    values: frozenset[str]
    negated: bool


@lru_cache(maxsize=4096)
def claim(text: str) -> Claim:
    tokens = set(words.tokens(text))
    values = {token for token in tokens if token in _VALUES or any(map(str.isdigit, token))}
    return Claim(frozenset(tokens - values - _FILLER - _NEGATIONS), frozenset(values), bool(tokens & _NEGATIONS))


def compare(old: str, new: str) -> Relation | None:
    """`same` differs only in case, spacing or a final stop, so one of the two can go without a person looking."""
    if max(len(old), len(new)) > LONGEST_COMPARED:
        return None
    if _plain(old) == _plain(new):
        return "same"
    before, after = claim(old), claim(new)
    changed = before.negated != after.negated or not (before.values <= after.values or after.values <= before.values)
    if changed:
        return "conflict" if _overlap(before.subject, after.subject) >= SAME_SUBJECT else None
    return "similar" if _overlap(before.subject | before.values, after.subject | after.values) >= SIMILAR else None


def _plain(text: str) -> list[str]:
    return text.casefold().strip().rstrip(".!。").split()


def _overlap(first: frozenset[str], second: frozenset[str]) -> float:
    return len(first & second) / len(first | second) if first and second else 0.0
