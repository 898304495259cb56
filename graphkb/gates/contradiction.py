"""Whether a sentence contradicts another: by a denial, or by another value where there can be only one."""

import re

from graphkb.gates import lexicon
from graphkb.gates.claims import Claim, Word
from graphkb.gates.difference import ALTERNATIVES, PARAPHRASE, REVALUED, Difference, is_exact

_LONGEST_VALUE = 3  # words
_YEAR = re.compile(r"(?:19|20)\d\d")
_CALENDAR = ("weekday", "month", "date", "clock", "daypart", "period")
_PLACES = lexicon.PLACE_PREPOSITIONS
_WORK, _CHOOSING = lexicon.key("work"), (lexicon.key("use"), lexicon.key("prefer"))
_CHOSEN = lexicon.ATTRIBUTES | set(map(lexicon.key, ("need", "minimum", "maximum")))
_MEANS = frozenset(("with", "by", "via", "through", "from"))
_HAS = frozenset(("has", "have"))
_DEFINITE = (("the",), ("our",), ("my",))


def contradicts(difference: Difference, closeness: float | None) -> bool:
    old, new = difference.old, difference.new
    if new.has(lexicon.ADDITIONS) and not old.has(lexicon.ADDITIONS) and not difference.opposed:
        return False
    if _sets_aside(difference):
        return True
    lost, added = ([word for word in side if not word.is_aside] for side in (difference.lost, difference.added))
    if difference.opposed:
        return _denies(difference, lost, added, closeness)
    if difference.changes_topic:
        return _other_qualifier(difference)
    if not (lost or added or _is_event(old)) and difference.in_place and difference.lost and difference.added:
        return _other_quantity(difference, difference.lost, difference.added, closeness)  # in a later clause
    if not (lost and added) or old.negated or (_is_event(old) and _is_event(new)):
        return bool(old.negated and difference.in_place and _other_quantity(difference, lost, added, closeness))
    return (
        _other_quantity(difference, lost, added, closeness)
        or _other_holder(difference, lost, added)
        or _other_value(difference, lost, added)
        or _other_way(difference, lost, added, closeness)
    )


def _is_event(one: Claim) -> bool:
    return one.verb_token in lexicon.EVENTS or one.tokens[0] == "todo"


def _sets_aside(difference: Difference) -> bool:
    """Tell whether the new text names what the old one states as the thing that was given up."""
    old, new = difference.old, difference.new
    rejected = {word.key for word in new.words if word.is_rejected and not word.is_light}
    kept = {word.key for word in new.words if not word.is_rejected}
    stated = {word.key for word in old.words if not word.is_rejected}
    if old.negated or not (rejected - kept) & stated or not kept - stated:
        return False
    strangers = [word for word in difference.lost if word.in_subject and not word.is_aside]
    is_named = any(word.is_name and word.is_rejected and word.key in stated for word in new.words)
    if is_named and any(word.key in lexicon.ATTRIBUTES for word in strangers):
        return True  # "the framework is X", and then anything at all "instead of X"
    if strangers and _in_subject(difference.added):
        return False
    return len(difference.lost) <= 1 + len(kept & stated)


def _other_qualifier(difference: Difference) -> bool:
    """Tell whether a qualifier is itself the value that changed, as in "the default target is staging"."""
    differing = difference.lost + difference.added
    single = len(difference.lost) == len(difference.added) == 1 and not _in_subject(differing)
    chosen = any(word.key in lexicon.ATTRIBUTES for word in difference.shared)
    return single and not difference.opposed and (chosen or difference.new.announces_change)


def _denies(difference: Difference, lost: list[Word], added: list[Word], closeness: float | None) -> bool:
    """Tell whether one denies what the other states. A denial narrower than the statement is only an exception."""
    if any(word.in_subject and is_exact(word) for word in lost + added) or difference.weight < 1:
        return False
    if lost and added and all(word.key in lexicon.ATTRIBUTES for word in lost + added):
        return True  # a dark mode, and a light theme
    if lost and added:
        exact = difference.changes_topic or any(map(is_exact, lost + added))
        return not (exact or difference.in_place) and (closeness or 0) >= PARAPHRASE and len(lost + added) <= 3
    if difference.in_place and len(lost + added) > 1:
        return False
    denial, statement = (lost, added) if difference.old.negated else (added, lost)
    if denial:
        plain = not any(is_exact(word) or word.after in lexicon.PREPOSITIONS for word in denial)
        return plain and len(denial) == 1 and denial[0] in (difference.old.predicate, difference.new.predicate)
    return len(statement) <= difference.weight + 1 and not _in_subject(statement[1:])


def _other_quantity(difference: Difference, lost: list[Word], added: list[Word], closeness: float | None) -> bool:
    """Tell whether a number, date or time of one kind has another value, and the rest is about the same thing."""
    kinds = {word.quantity for word in lost} & {word.quantity for word in added} - {""}
    if not kinds and difference.in_place and all(word.quantity for word in lost + added):
        kinds = {word.quantity for word in lost + added}
        if not kinds.isdisjoint(_CALENDAR):
            return False
    changed = [word for word in lost + added if word.quantity in kinds]
    if not changed or any(_labels(difference.old, word) for word in lost if word in changed):
        return False
    if len(kinds) > 1 and not kinds.isdisjoint(_CALENDAR) and not kinds <= {*_CALENDAR, "number"}:
        return False  # another amount on another day
    if sum(word.quantity == "number" for word in lost) > 1 and any(_YEAR.fullmatch(word.spelling) for word in changed):
        return False
    lost, added = ([word for word in side if not word.quantity] for side in (lost, added))
    rest = lost + added
    if any(word.is_name and (word.in_subject or (lost and added)) for word in rest):
        return False
    if any(word.after in lexicon.CONDITIONS for word in rest) and not difference.new.announces_change:
        return False
    if lost and added:
        apart = _in_subject(lost) and _in_subject(added)
        close = closeness >= REVALUED if closeness is not None else difference.weight >= len(rest) + 1
        return close and not (apart or difference.in_place)
    if _in_subject(rest) and difference.old.verb_token == difference.new.verb_token:
        return False
    return len(rest) <= difference.weight


def _labels(one: Claim, number: Word) -> bool:
    """Tell whether a number says which thing is meant, as in "room 4 has a projector" or "closed ticket 12"."""
    before = lexicon.key(one.tokens[number.place - 1]) if number.place else ""
    if number.quantity == "number" and before in lexicon.NUMBERED:
        return True
    if number.after in ("if", "when"):
        return True
    if all(word.in_subject or word.is_light or word.key in _CHOSEN for word in one.words):
        return False  # "Node 18 is required"
    return one.english and number.in_subject and number.place > 0 and before != "port" and "," not in one.tokens


def _other_holder(difference: Difference, lost: list[Word], added: list[Word]) -> bool:
    """Tell whether someone else has a role that only one can have."""
    uncased = not difference.old.english and difference.in_place and lost[0].place == added[0].place <= 1
    if not (uncased or all(word.is_name for word in lost + added)) or max(len(lost), len(added)) > 2:
        return False
    if not _in_subject(lost + added) or difference.weight < 1.5:
        return False
    old, new = difference.old, difference.new
    if difference.shares_subject and lost[0].in_subject:
        return False  # the name only qualifies the subject
    titled = any(each.verb_token in lexicon.IS and each.tokens[each.verb + 1 :][:1] in _DEFINITE for each in (old, new))
    return titled or new.announces_change or any(word.key in lexicon.ROLES for word in difference.shared)


def _other_value(difference: Difference, lost: list[Word], added: list[Word]) -> bool:
    """Tell whether the same subject has another name, place or tool where it can have only one."""
    if _in_subject(lost + added) or max(len(lost), len(added)) > _LONGEST_VALUE:
        return False
    named = _has_name(lost) and _has_name(added)
    placed = lost[-1].after in _PLACES and added[-1].after in _PLACES
    announced = difference.new.announces_change and not difference.old.announces_change
    if announced and (placed or difference.in_place or named):
        return True
    if any(word.quantity for word in lost + added) and not named:
        return False
    if all(_spans_phrases(side) for side in (lost, added)):
        return False  # another verb says something else
    old = difference.old
    verb = old.predicate.key if old.predicate and old.predicate.place < lost[0].place else ""
    if (verb in lexicon.MANY and lost[0].after != "by") or (old.verb_token in _HAS and not lost[0].after):
        return False
    if lost[0].after in lexicon.CONDITIONS and verb != _WORK:
        return False
    purpose = any(word.place > lost[-1].place and word.after != lost[-1].after for word in difference.shared)
    attribute_places = [word.place for word in difference.shared if word.key in lexicon.ATTRIBUTES]
    if verb in _CHOOSING and not lost[0].after and difference.in_place:
        return purpose or any(place > lost[-1].place for place in attribute_places)
    attribute = any(place < lost[0].place for place in attribute_places)
    if named and difference.in_place:
        return purpose or old.verb != 0 or old.tokens[0].endswith("s")  # two orders can both be followed
    if named:
        only_names = all(word.is_name for word in lost + added)
        return only_names and (attribute or lost[0].after == added[0].after or difference.weight >= 3)
    if placed and not any(map(_spans_phrases, (lost, added))) and len(difference.gone) == len(lost):
        comparable = difference.in_place or "as" not in (lost[0].after, added[0].after)
        return comparable and (not verb or verb in lexicon.PLACING or attribute or not old.english)
    if lost[0].after in lexicon.IS:
        # "Write-through" and "write-back" are two of a kind.
        akin = "-" in lost[0].spelling and lost[0].spelling.split("-")[0] == added[0].spelling.split("-")[0]
        return difference.in_place and (attribute or akin) and not _spans_phrases(lost)
    manner = lost[0].after in _MEANS and old.verb_token in lexicon.IS
    return difference.in_place and manner and not _spans_phrases(lost)


def _other_way(difference: Difference, lost: list[Word], added: list[Word], closeness: float | None) -> bool:
    """Tell whether only the where or the how differs. Unless the verb is known to take many, it takes one."""
    old, new = difference.old, difference.new
    if _in_subject(lost) and _in_subject(added):
        return False
    lost, added = ([word for word in side if not word.in_subject] for side in (lost, added))
    if not (old.english and lost and added and difference.shares_subject):
        return False
    if any(len(side) > _LONGEST_VALUE or _spans_phrases(side) for side in (lost, added)):
        return False
    said = [word.key for word in difference.shared if not word.in_subject]
    takes_many = not lexicon.MANY.isdisjoint(said) and not (old.verb_token in lexicon.IS and lost[0].after == "from")
    if any(word.quantity for word in lost + added) or takes_many or old.verb_token in _HAS:
        return False
    if closeness is not None and closeness < ALTERNATIVES:
        return False
    if new.announces_change and not old.announces_change:
        return added[0].after in (*_PLACES, *_MEANS, lost[0].after)
    links = {lost[0].after, added[0].after}
    if links <= _PLACES - {"to", "as"} | _MEANS and (said or links <= _PLACES or links <= _MEANS):
        return bool(said) or (_has_name(lost) and _has_name(added))
    return difference.in_place and links == {""} and not set(_CHOOSING).isdisjoint(said)


def _in_subject(some: list[Word]) -> bool:
    return any(word.in_subject for word in some)


def _has_name(some: list[Word]) -> bool:
    return any(word.is_name for word in some)


def _spans_phrases(some: list[Word]) -> bool:
    return some[0].after != some[-1].after
