"""How a new memory stands to an old one.

The words decide. A model's closeness only settles whether words that differ may be a paraphrase, because a model puts
"port 80" as close to "port 443" as to a true repeat.
"""

import re
from itertools import combinations, pairwise
from typing import Literal

from graphkb.gates import contradiction, lexicon, notation, wording
from graphkb.gates.claims import Claim, claim
from graphkb.gates.difference import PARAPHRASE, SYNONYM, UNRELATED, Difference, is_exact
from graphkb.text import words

Relation = Literal["same", "similar", "conflict"]

LONGEST_COMPARED = 1000  # characters; longer texts are only checked for exact repeats

_NAMES = ("Xa", "Yb")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[DMS][rst]\.)(?<!Mrs\.)\s+(?=[A-Z])|\n+|(?<=。)")
_LONGEST_SWAPPED = 40  # tokens
_PASSED_OVER = ("the", "a", "an", ".", "!")
_SYMMETRIC = frozenset(("and", "or", ",", "with", "married", "met", "meets", "und", "y", "et", "e", "и", "和", "と"))
_RANKING = frozenset(("over", "than", "insteadof", "not", "before", "after", "reports"))
_TENSES = (frozenset(("was", "were")), frozenset(("will",)))
_PAST = {"was": "is am", "were": "are", "had": "has have", "did": "does do", "could": "can"}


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


def substance(text: str) -> int:
    """Count how much a text says, in content words."""
    return len({word.key for word in claim(text).words if not word.is_light})


def _by_words(old: str, new: str, closeness: float | None) -> Relation | None:
    if wording.same(old, new):
        return "same"
    first, second = ([each for each in _SENTENCE_END.split(text) if each.strip()] for text in (old, new))
    if len(first) <= 1 and len(second) <= 1:
        return _relation(Difference.of(claim(old), claim(new)), closeness)
    # Over several sentences, a "not" or a number could belong to any, so contradictions are sought one by one.
    for one, other in zip(first, second, strict=False):
        if not wording.same(one, other):
            difference = Difference.of(claim(one), claim(other))
            relation = _relation(difference, None)
            shares_topic = any(not (word.is_light or word.is_name or word.is_aside) for word in difference.shared)
            if relation == "conflict" and shares_topic:
                return relation
            if relation != "similar":
                break
    whole = Difference.of(claim(old), claim(new))
    denials = [sum(claim(sentence).negated for sentence in some) for some in (first, second)]
    return "similar" if denials[0] == denials[1] and _relation(whole, closeness) == "similar" else None


def _relation(difference: Difference, closeness: float | None) -> Relation | None:
    if not difference.shared:
        return None
    old, new = difference.old, difference.new
    if between := _pivot(old, new):
        # Tea over coffee contradicts coffee over tea, but that A calls B does not stop B calling A.
        values = [[word.key for word in each.words if word.quantity] for each in (old, new)]
        ranked = not _RANKING.isdisjoint(between) or any(word.is_rejected for word in old.words)
        return "conflict" if ranked or values[0] != values[1] else None
    if contradiction.contradicts(difference, closeness):
        return "conflict"
    return "similar" if _repeats(difference, closeness) else None


def _pivot(old: Claim, new: Claim) -> list[str]:
    """Return what stands between two phrases that have exchanged places, if that changes who does what."""
    first, second = ([token for token in each.tokens if token not in _PASSED_OVER] for each in (old, new))
    if ("by" in first) != ("by" in second):  # the passive turns the order round
        order = [[word.key for word in each.words if word.key in old.keys & new.keys] for each in (old, new)]
        agent = [word for each in (old, new) for word in each.words if word.after == "by"]
        shared = bool(agent) and all(word.key in order[0] and not word.quantity for word in agent)
        active = old if "by" in second else new
        shared = shared and not any(word.after for word in active.words if word.key == agent[0].key)
        return ["by"] if order[0] == order[1] and len(order[0]) > 2 and shared else []
    if first == second or sorted(first) != sorted(second):
        return []
    differing = [at for at, (one, other) in enumerate(zip(first, second, strict=True)) if one != other]
    start, end = differing[0], differing[-1] + 1
    before, after = first[start:end], second[start:end]
    content = {word.spelling for word in old.words}
    for left, right in combinations(range(1, min(len(before), _LONGEST_SWAPPED)), 2):
        between = before[left:right]
        if before[right:] + between + before[:left] == after and before[0] in content and before[right] in content:
            listed = {",", "and", "or"} & set(between) and not any(map(str.isdigit, before[0]))
            mutual = between != ["to"] and set(between) <= _SYMMETRIC | lexicon.IS | {"to"}
            return [] if mutual or (listed and "not" not in between) else between
    return []


def _repeats(difference: Difference, closeness: float | None) -> bool:
    """Tell whether nothing exact differs, and what else differs is little enough to be wording."""
    old, new, lost, added = difference.old, difference.new, difference.lost, difference.added
    if difference.opposed or difference.changes_topic:
        return False
    if any(map(is_exact, added)) or _puts_in_past(old, new) or _puts_in_past(new, old):
        return False
    if added and any(word.is_name or word.quantity for word in lost):
        return False
    if not (lost or added):
        retimed = any(old.has(tense) != new.has(tense) for tense in _TENSES) and old.words and old.keys == new.keys
        return difference.weight >= 1 and not (retimed and old.has(lexicon.IS) and new.has(lexicon.IS))
    if difference.in_place:
        vague = not (lost and added) and difference.weight >= 2  # a light word for a precise one
        return (closeness or 0) >= (PARAPHRASE if vague else SYNONYM) and max(len(lost), len(added)) == 1
    differing = len(lost) + len(added)
    if not (lost and added):
        return differing <= difference.weight / 2 or ((closeness or 0) >= PARAPHRASE and differing <= 2)
    if closeness is not None and not UNRELATED <= closeness < PARAPHRASE:
        return closeness >= PARAPHRASE and _shares_predicate(difference) and len(added) <= len(lost) + 2
    return differing <= difference.weight and _shares_predicate(difference)


def _puts_in_past(then: Claim, now: Claim) -> bool:
    """Tell whether one has in the past what the other has in the present, as with "had" and "has"."""
    only_then, only_now = set(then.tokens) - set(now.tokens), set(now.tokens) - set(then.tokens)
    verb = now.verb_token
    if verb in only_now and any(verb in _PAST[token].split() for token in only_then & _PAST.keys()):
        return True
    if then.has(lexicon.AUXILIARIES):  # "are encrypted" is no past
        return False
    if ("used", "to") in pairwise(then.tokens) and "used" in only_then:
        return True
    if verb not in only_now or verb.endswith("ed"):
        return False
    stem = words.stem(verb)
    return any(
        (token.endswith("ed") and words.stem(token) == stem) or words.stem(token) in words.other_forms(stem)
        for token in only_then
    )


def _shares_predicate(difference: Difference) -> bool:
    """Tell whether they share more than a subject. If not, they say two things about it."""
    said = {word.key for each in (difference.old, difference.new) for word in each.words if not word.in_subject}
    return any(word.key in said and not word.is_light for word in difference.shared)
