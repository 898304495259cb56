"""Which known word or name a misspelt one was meant to be."""

import re
from collections.abc import Iterable

from graphkb.model.limits import NAME_CHARACTERS

SHORTEST_WORD = 4
LONGEST_WORD = 32
SHORTEST_HASH = 7

_TWO_EDITS_FROM = 9
_NEAR_NAME = 0.8
_HASH = re.compile(rf"(?=.*\d)(?=.*[a-f])[0-9a-f]{{{SHORTEST_HASH},64}}")
_DIGITS = re.compile(r"\d+")


def is_correctable(word: str) -> bool:
    """Tell whether a word may be a typo. One with a digit is an identifier, where one character off is another."""
    return SHORTEST_WORD <= len(word) <= LONGEST_WORD and word.isalpha()


def is_hash(word: str) -> bool:
    """Tell whether a word is a hexadecimal id, which people cut short."""
    return _HASH.fullmatch(word) is not None


def allowed_edits(word: str) -> int:
    return 2 if len(word) >= _TWO_EDITS_FROM else 1


def corrections(word: str, known: Iterable[str]) -> list[str]:
    """List the known words that `word` may be a typo or the beginning of, likeliest first."""
    from rapidfuzz.distance import OSA

    edits, letters = allowed_edits(word), sorted(word)
    ranked = []
    for candidate in known:
        distance = OSA.distance(word, candidate, score_cutoff=edits)
        swapped = sorted(candidate) == letters
        # Changing one letter of a short word nearly always gives another real word, so that is not taken for a typo.
        plausible = len(word) > SHORTEST_WORD or swapped or len(candidate) > len(word)
        if 0 < distance <= edits and plausible:
            ranked.append((distance, not swapped, candidate[0] != word[0], len(candidate) < len(word), candidate))
        elif len(candidate) > len(word) and candidate.startswith(word):
            ranked.append((edits + len(candidate) - len(word), True, False, False, candidate))
    return [each[-1] for each in sorted(ranked)]


def nearness(name: str, other: str) -> float:
    """Score two folded names from 0, unrelated, to 1, the same. `Sprint 14` is not a near miss for `Sprint 15`."""
    from rapidfuzz.distance import OSA

    if max(len(name), len(other)) > NAME_CHARACTERS or _DIGITS.findall(name) != _DIGITS.findall(other):
        return 0.0
    if sorted(name.split()) == sorted(other.split()) or name.replace(" ", "") == other.replace(" ", ""):
        return 1.0
    similarity = OSA.normalized_similarity(name, other)
    if similarity >= _NEAR_NAME or (min(len(name), len(other)) >= SHORTEST_WORD and OSA.distance(name, other) == 1):
        return similarity
    short, long = sorted((name, other), key=len)
    return 0.5 if len(short) >= SHORTEST_WORD and f" {short} " in f" {long} " else 0.0
