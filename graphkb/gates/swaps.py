"""Two sentences with the same words, in which two phrases have exchanged places."""

from itertools import combinations

from graphkb.gates import lexicon
from graphkb.gates.claims import Claim
from graphkb.gates.difference import Difference

_LONGEST_SWAPPED = 40  # tokens
_SYMMETRIC = frozenset(("and", "or", ",", "with", "married", "met", "meets", "und", "y", "et", "e", "и", "和", "と"))
_RANKING = frozenset(("over", "than", "insteadof", "not", "before", "after", "reports"))


def pivot(old: Claim, new: Claim) -> list[str]:
    """Return what stands between two phrases that have exchanged places, if that changes who does what."""
    first, second = (
        [token for token in each.tokens if token not in ("the", "a", "an", ".", "!")] for each in (old, new)
    )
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


def contradicts(difference: Difference, between: list[str]) -> bool:
    """Tell whether the swap is a contradiction. Tea over coffee is; that A calls B does not stop B calling A."""
    values = [[word.key for word in each.words if word.quantity] for each in (difference.old, difference.new)]
    ranked = not _RANKING.isdisjoint(between) or any(word.is_rejected for word in difference.old.words)
    return ranked or values[0] != values[1]
