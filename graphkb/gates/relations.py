"""How a new memory stands to an old one.

The words decide. A model's closeness only settles whether words that differ may be a paraphrase, because a model puts
"port 80" as close to "port 443" as to a true repeat.
"""

import re
from typing import Literal

from graphkb.gates import contradiction, notation, repetition, swaps, wording
from graphkb.gates.claims import claim
from graphkb.gates.difference import Difference

Relation = Literal["same", "similar", "conflict"]

LONGEST_COMPARED = 1000  # characters; longer texts are only checked for exact repeats

_NAMES = ("Xa", "Yb")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[DMS][rst]\.)(?<!Mrs\.)\s+(?=[A-Z])|\n+|(?<=。)")


def compare(old: str, new: str, closeness: float | None = None) -> Relation | None:
    """Return how the new text stands to the old one, or None if they are unrelated.

    `same` never depends on `closeness`, and is sure enough for one of the two to go without a person looking.
    """
    if max(len(old), len(new)) > LONGEST_COMPARED:
        return None
    relation = _by_words(old, new, closeness)
    if relation in ("same", "similar") and (spellings := notation.contrast(old, new)):
        # With two unlike names in their places, the words can tell whether both may hold.
        renamed = (text.replace(each, name) for text, each, name in zip((old, new), spellings, _NAMES, strict=True))
        return "conflict" if all(spellings) and _by_words(next(renamed), next(renamed), None) == "conflict" else None
    return relation


def same(old: str, new: str) -> bool:
    """Tell whether two texts are surely one statement."""
    return wording.same(old, new) and not notation.contrast(old, new)


def _by_words(old: str, new: str, closeness: float | None) -> Relation | None:
    if wording.same(old, new):
        return "same"
    first, second = _sentences(old), _sentences(new)
    if len(first) <= 1 and len(second) <= 1:
        return _relation(Difference.of(claim(old), claim(new)), closeness)
    # Over several sentences, a "not" or a number could belong to any, so contradictions are sought one by one.
    for one, other in zip(first, second, strict=False):
        if not wording.same(one, other):
            difference = Difference.of(claim(one), claim(other))
            relation = _relation(difference, None)
            if relation == "conflict" and any(
                not (word.is_light or word.is_name or word.is_aside) for word in difference.shared
            ):
                return relation
            if relation != "similar":
                break
    whole = Difference.of(claim(old), claim(new))
    denials = [sum(claim(sentence).negated for sentence in some) for some in (first, second)]
    return "similar" if denials[0] == denials[1] and _relation(whole, closeness) == "similar" else None


def _sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def _relation(difference: Difference, closeness: float | None) -> Relation | None:
    if not difference.shared:
        return None
    if between := swaps.pivot(difference.old, difference.new):
        return "conflict" if swaps.contradicts(difference, between) else None
    if contradiction.contradicts(difference, closeness):
        return "conflict"
    return "similar" if repetition.repeats(difference, closeness) else None


def substance(text: str) -> int:
    """Count how much a text says, in content words."""
    return len({word.key for word in claim(text).words if not word.is_light})
