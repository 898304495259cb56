"""Whether a sentence says what another does, in other words."""

from itertools import pairwise

from graphkb.gates import lexicon
from graphkb.gates.claims import Claim
from graphkb.gates.difference import PARAPHRASE, SYNONYM, UNRELATED, Difference, is_exact
from graphkb.text import words

_TENSES = (frozenset(("was", "were")), frozenset(("will",)))
_PAST = {"was": "is am", "were": "are", "had": "has have", "did": "does do", "could": "can"}


def repeats(difference: Difference, closeness: float | None) -> bool:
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
