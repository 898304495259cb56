"""Brings a hit's newer relatives with it, so that a fact which has changed never arrives alone."""

from collections.abc import Iterator, Mapping
from functools import cache
from heapq import nlargest
from typing import NamedTuple

from graphkb.mentions import spotting
from graphkb.model import ids
from graphkb.search import relatives
from graphkb.search.ranking import Scored, in_order
from graphkb.search.retrieval import Found
from graphkb.store.index import search
from graphkb.store.view import View
from graphkb.text import dictionary, words
from graphkb.text.bm25 import Candidate

LEADING_SHARE = 0.8  # of the best score. Such a hit lifts its strongest relative; others need only be in the reply
RIVAL_BONUS = 0.3  # to the strength, if the newer answers the query as well as a leading hit does
TRAILING_BONUS = -0.08  # for a hit that does not lead, since a wrong relative takes a better hit's place
FOLLOWING_SHARE = 0.85  # of a leading hit's score, which its relative has at least
OVERTAKING = 0.8  # one that announces a change goes above the older, if it is this strong

_LEADING = 3
_LATER = 2
_HITS = 50  # whose relatives are sought
_CLOSEST = 12  # newer memories that are read, for each hit
_WEIGHED = 3  # of those
_COINED = 4
_FAR = 0.2  # texts that are no closer are no relatives, whatever else they share


def bring(view: View, found: Found, where: search.Filter, limit: int) -> None:
    """Name the relatives of the first `limit` hits, and give them a place among those."""
    first = [each for each in found.ranked[: min(limit, _HITS)] if _is_a_note(each.candidate)]
    leading = [each for each in first[:_LEADING] if each.score >= LEADING_SHARE * found.ranked[0].score]
    notes = {each.id: each for each in found.pool if _is_a_note(each)}
    for _, old in leading:
        newer = view.index.read(search.latest, _coined(old), where.within(old.time, where.end))
        notes |= {each.id: each for each in newer if _is_a_note(each)}
    notes |= {each.candidate.id: each.candidate for each in first}
    kin = _Kin(view, found, notes, is_past=where.is_past)
    scored, later = {each.candidate.node: each for each in found.ranked}, dict[str, list[str]]()
    # The oldest first, so that each link of a chain is lifted over the one before.
    for hit in sorted(first, key=lambda each: each.candidate.time):
        old = hit.candidate
        for place, (strength, new) in enumerate(kin.newer(old, is_leading=hit in leading)):
            score = scored[new.node].score if new.node in scored else 0
            if hit in leading and not place:
                overtakes = strength >= OVERTAKING and kin.text(new.id).announces_change
                score = max(score, scored[old.node].score * (1 if overtakes else FOLLOWING_SHARE))
            scored[new.node] = Scored(score, new)
            later[old.node] = list(dict.fromkeys([*later.get(old.node, ()), new.node]))
    found.total += len(scored) - len(found.ranked)
    found.ranked, found.later = _together(in_order(list(scored.values())), later, limit), later


class _Possible(NamedTuple):
    at_most: float  # strength
    key: int
    closeness: float
    gain: float


class _Kin:
    """The relations among the memories that one search has seen, by passage id."""

    def __init__(self, view: View, found: Found, notes: dict[int, Candidate], *, is_past: bool) -> None:
        self._is_past = is_past
        self._view, self._found, self._notes, self._rarity = view, found, notes, relatives.rarities(view)
        self._in_time = sorted(notes, key=lambda key: (notes[key].time, key))
        self._by_meaning = found.near.among(self._in_time) if found.near else lambda _: dict[int, float]()
        self._nearest = cache(self._closest_older)
        self.text = cache(lambda key: relatives.Text(notes[key].passage.text, notes[key].type, notes[key].body))

    def newer(self, old: Candidate, *, is_leading: bool) -> list[tuple[float, Candidate]]:
        """Return the strongest of a memory's newer relatives."""
        likely = sorted(self._possible(old, is_leading=is_leading), key=lambda each: -each.at_most)[:_WEIGHED]
        found = []
        for _, key, closeness, gain in likely:
            strength = relatives.strength(
                self.text(old.id), self.text(key), closeness, self._nearest(key), self._rarity
            )
            if strength + gain >= relatives.RELATED and not self._has_replaced(old, self._notes[key]):
                found.append((strength + gain, self._notes[key]))
        return sorted(found, key=lambda each: -each[0])[:_LATER]

    def _possible(self, old: Candidate, *, is_leading: bool) -> Iterator[_Possible]:
        """Yield the newer memories that would be relatives if all that is slow to look up spoke for them."""
        own = self._found.own_scores
        newer = self._closeness(old.id, self._in_time[self._in_time.index(old.id) + 1 :])
        for key in nlargest(_CLOSEST, newer, key=newer.__getitem__):
            new, closeness = self._notes[key], newer[key]
            if closeness <= _FAR or new.node == old.node or self._is_on_another(old, new):
                continue
            gain = 0 if is_leading else TRAILING_BONUS
            if is_leading and not self._found.is_weak and own.get(old.node):
                gain = RIVAL_BONUS * min(own.get(new.node, 0) / own[old.node], 1)
            at_most = relatives.strength(self.text(old.id), self.text(key), closeness, closeness, lambda _: 1) + gain
            if at_most >= relatives.RELATED:
                yield _Possible(at_most, key, closeness, gain)

    def _closest_older(self, key: int) -> float:
        return max(self._closeness(key, self._in_time[: self._in_time.index(key)]).values())

    def _has_replaced(self, old: Candidate, new: Candidate) -> bool:
        """Tell whether the older is the newer's correction, as one that was given an earlier date can be."""
        node = self._view.node(old.node) if self._is_past else None
        return node is not None and new.node in node.replaces

    def _closeness(self, one: int, others: list[int]) -> dict[int, float]:
        known = self._by_meaning(one)
        return {
            key: known[key] if key in known else relatives.closeness_of_words(self.text(one), self.text(key))
            for key in others
        }

    def _is_on_another(self, old: Candidate, new: Candidate) -> bool:
        """Tell whether the query asks for an identifier that only the older has, and the newer tells of no change."""
        terms = self._found.plan.weights
        is_a_lookup = all(term.is_identifier for term in terms)  # in a question, a number may be what has changed
        asked = (term for term in terms if term.is_code or is_a_lookup)
        is_lacking = any(old.holds(term.phrases) and not new.holds(term.phrases) for term in asked)
        return is_lacking and not self.text(new.id).announces_change


def _is_a_note(candidate: Candidate) -> bool:
    """Tell a memory that states something from a turn of a conversation, which its like is bound to follow."""
    return ids.kind_of(candidate.node) == "memory" and not candidate.speaker


def _coined(note: Candidate) -> list[str]:
    """Return the stems of the words in a note that are in no dictionary, which are mostly names."""
    said = spotting.key_of_text(note.passage.text).split()
    coined = (word for word in said if len(word) > 1 and not word.isdigit() and not dictionary.is_everyday(word))
    return words.tokens(" ".join(sorted(set(coined), key=lambda word: (-len(word), word))[:_COINED]))


def _together(hits: list[Scored], later: Mapping[str, list[str]], limit: int) -> list[Scored]:
    """Fill the first `limit` places so that no hit is there without its relatives. The best one stays in any case."""
    chosen: dict[str, None] = {}
    for hit in hits:
        family = [hit.candidate.node]
        for member in family:
            family += [each for each in later.get(member, ()) if each not in family]
        if len(chosen.keys() | family) <= limit or not chosen:
            chosen |= dict.fromkeys(family)
        if len(chosen) >= limit:
            break
    return sorted(hits, key=lambda each: each.candidate.node not in chosen)
