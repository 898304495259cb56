"""Orders the passages that the index offers for a query."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from graphkb.rules.dates import Span
from graphkb.rules.passages import Passage
from graphkb.rules.terms import MOST_TERMS, Term

SATURATION = 1.2  # BM25's k1
LENGTH_PENALTY = 0.5  # BM25's b, lower than usual because one-line memories compete with paragraphs
HEADING_WEIGHT = 1.5  # a word in the passage's own heading; the first passage also has the node's title
CONTEXT_WEIGHT = 0.7  # a word in its document's title, its tags or the names it is about
COVERAGE_POWER = 0.5  # how much it costs to leave part of the query unexplained
ORDER_WEIGHT = 0.5  # the gain for holding all of the query's words in its order
# The best match of words scores 1, and these come on top.
IN_SPAN_BONUS = 0.75  # for being written when the query says
NAMED_BONUS = 0.5  # for having the whole query as a name or title


class Candidate(NamedTuple):
    """A passage, with each field as tokens joined by spaces."""

    id: int
    node: str
    time: int
    body: str
    heading: str
    context: str
    passage: Passage


def rarity(matches: int, total: int) -> float:
    """Inverse document frequency in the form that stays positive, so that it also ranks in a store of three notes."""
    return math.log(1 + (max(total, matches) - matches + 0.5) / (matches + 0.5))


def rank(
    candidates: Sequence[Candidate],
    weights: Mapping[Term, float],
    span: Span | None = None,
    named: Collection[str] = (),
    wording: Sequence[str] = (),
) -> list[tuple[float, Candidate]]:
    """Each node's best passage with its score, best first. `wording` is the query's tokens. The newer wins a tie."""
    if not candidates:
        return []
    usual_length = sum(candidate.body.count(" ") + 1 for candidate in candidates) / len(candidates)
    pairs = [f" {first} {second} " for first, second in pairwise(wording[:MOST_TERMS])]
    scores = [
        _match(each, weights, usual_length) * (1 + ORDER_WEIGHT * _share_held(pairs, each)) for each in candidates
    ]
    top = max(scores) or 1.0

    def bonus(candidate: Candidate) -> float:
        in_span = span is not None and span.start <= candidate.time < span.end
        return IN_SPAN_BONUS * in_span + NAMED_BONUS * (candidate.node in named)

    scored = [(score / top + bonus(each), each) for score, each in zip(scores, candidates, strict=True)]
    scored.sort(key=lambda each: (-each[0], -each[1].time, each[1].id))
    best: dict[str, tuple[float, Candidate]] = {}
    for score, candidate in scored:
        best.setdefault(candidate.node, (score, candidate))
    return list(best.values())


def _share_held(pairs: list[str], candidate: Candidate) -> float:
    body = f" {candidate.body} "
    return sum(pair in body for pair in pairs) / len(pairs) if pairs else 0.0


def _match(candidate: Candidate, weights: Mapping[Term, float], usual_length: float) -> float:
    """BM25 over weighted fields, scaled by the share of the query that the passage explains."""
    body, heading, context = f" {candidate.body} ", f" {candidate.heading} ", f" {candidate.context} "
    stretch = 1 - LENGTH_PENALTY + LENGTH_PENALTY * (candidate.body.count(" ") + 1) / usual_length
    score = explained = 0.0
    for term, weight in weights.items():
        frequency = max(
            body.count(phrase) / stretch + HEADING_WEIGHT * (phrase in heading) + CONTEXT_WEIGHT * (phrase in context)
            for phrase in (f" {each} " for each in term.phrases)
        )
        if frequency:
            score += weight * frequency / (frequency + SATURATION)
            explained += weight
    return score * math.pow(explained / sum(weights.values()), COVERAGE_POWER) if explained else 0.0
