"""Orders the passages that the index offers for a query, and decides which are worth showing."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from graphkb.model.times import DAY
from graphkb.text import dates, sessions, words
from graphkb.text.bm25 import CONTEXT_WEIGHT, HEADING_WEIGHT, SATURATION, Candidate
from graphkb.text.terms import MOST_TERMS, Term

# Words. The best match scores 1, or less beside a model if it leaves much of the query unexplained.
LENGTH_PENALTY = 0.4  # BM25's b, lower than usual because one-line memories compete with paragraphs
COVERAGE_POWER = 0.5  # how much it costs to leave part of the query unexplained
BEST_COVERAGE_POWER = 0.7
ORDER_WEIGHT = 0.4  # the gain for holding all of the query's words in its order

# Meaning. The closest passage scores 1 if it is at least CLOSE, and an ordinary one, or one that is FAR, scores 0.
MEANING_WEIGHT = 1.0
CLOSE = 0.35
FAR = 0.1

# Sessions. A reply often leaves its subject unsaid, so a memory borrows from those around it: offset, and share.
NEIGHBOURS_WORDS = {-4: 0.05, -3: 0.08, -2: 0.15, -1: 0.35, 1: 0.2, 2: 0.12, 3: 0.05, 4: 0.05}
NEIGHBOURS_MEANING = {-2: 0.25, -1: 0.25, 1: 0.15}
OWN_MEANING = 0.5  # with its neighbours', about as much as a memory that stands alone
REPLY_WEIGHT = 0.2  # of the score of the question before it
SESSION_WEIGHT = 0.35  # of the best score in the same session

# The best score is now 1, and these come on top.
NAMED_BONUS = 0.5  # for having the whole query as a name or title
SUBJECT_BONUS = 0.4  # for being about, or said by, the one whom the query names
OTHER_SPEAKER_BONUS = 0.2  # for being said by one whom it names after another
RELATED_BONUS = 0.15  # for being, or being about, something linked to that one
IN_SPAN_BONUS = 0.3  # for being written when the query says
NEAR_SPAN_BONUS = 0.4  # and for being written then or soon after, since things are told after they happen
NEAR_SPAN = (DAY, 7 * DAY)
TELLS_TIME_BONUS = 0.2  # for naming a time, when the query asks when
# Most turns of a conversation only react. Those that tell something tend to open it, or to name a thing or a time.
OPENING_BONUS = 0.12
NAMING_BONUS = 0.08
DATING_BONUS = 0.05
ASKING_BONUS = -0.06
LINK_SHARE = 0.35  # of a best hit's score, shared out among the nodes that it is linked to

# Gentle factors, which settle near ties.
RECENCY_WEIGHT = 0.04
RECENCY_HALF_LIFE = 90 * DAY
IMPORTANCE_WEIGHT = 0.2  # a memory without an importance counts as 0.5

# What is shown. A passage is convincing if it is this close, or explains this much of the query, or some of each.
CONVINCING_CLOSENESS = 0.45
CONVINCING_COVERAGE = 0.7
CONVINCING_COVERAGE_ALONE = 0.3  # without a model
PLAUSIBLE = 0.4  # of convincing, to be shown beside one that is
POSSIBLE = 0.3  # to be shown as a weak match when none is
PLAUSIBLE_BESIDE_EXACT = 0.85  # for one that holds no word of the query, when another holds them all
SUBJECT_CONVICTION = 0.3
WEAK_HITS = 3
LEAST_SHARE = 0.1  # of the best score

_TIME_WORDS = frozenset(
    words.tokens("yesterday today tomorrow tonight ago last next week weekend month year recently")
) | {words.stem(name) for name in (*dates.MONTHS, *dates.WEEKDAYS) if name != "may"}


@dataclass(frozen=True)
class Evidence:
    """What is known about a query, and about how the candidates stand to it."""

    now: int
    weights: Mapping[Term, float] = field(default_factory=dict)
    unmatched: float = 0  # the weight of the query's words that nothing holds
    wording: Sequence[str] = ()  # the query's tokens
    span: dates.Span | None = None
    asks_when: bool = False
    lists_keywords: bool = False  # not a sentence, and each word is somewhere: any one of them is an answer
    speakers: Sequence[str] = ()  # in the order in which it names them
    # By node id.
    named: Collection[str] = ()
    subjects: Collection[str] = ()
    related: Collection[str] = ()
    # By passage id.
    closeness: Mapping[int, float] | None = None  # None without a model
    ordinary: float = FAR  # the closeness of a passage that has nothing to do with the query
    neighbours: Mapping[tuple[int, int], int] = field(default_factory=dict)  # by a passage's id and an offset


class Scored(NamedTuple):
    score: float
    candidate: Candidate


class Ranking(NamedTuple):
    scored: list[Scored]  # each node's best passage, best first
    conviction: dict[str, float]  # by node; 1 and above is convincing


def rank(candidates: Sequence[Candidate], evidence: Evidence) -> Ranking:
    by_id = {each.id: each for each in candidates}
    if not by_id:
        return Ranking([], {})
    scores, coverage = _by_words(by_id, evidence)
    if evidence.closeness is not None:
        trust = math.pow(coverage[max(scores, key=scores.__getitem__)], BEST_COVERAGE_POWER)
        meaning = _by_meaning(by_id, evidence.closeness, evidence, scores)
        scores = {each: trust * scores[each] + MEANING_WEIGHT * meaning[each] for each in by_id}
    scores = _normalised(_with_sessions(by_id, scores, evidence))
    scored = [
        Scored((scores[key] + _bonus(each, evidence, scores[key])) * _factor(each, evidence.now), each)
        for key, each in by_id.items()
    ]
    best: dict[str, Scored] = {}
    for each in _in_order(scored):
        best.setdefault(each.candidate.node, each)
    conviction = {node: _conviction(each, coverage[each.id], evidence) for node, (_, each) in best.items()}
    if max(coverage.values()) > 1 - 1e-9:
        unsaid = [node for node, (_, each) in best.items() if not coverage[each.id]]
        conviction |= {node: 0 for node in unsaid if conviction[node] < PLAUSIBLE_BESIDE_EXACT}
    return Ranking(list(best.values()), conviction)


def with_links(ranking: Ranking, links: Mapping[str, Sequence[Candidate]]) -> Ranking:
    """Each hit in `links` passes some of its score to what it is linked to, though never so much as to be overtaken."""
    scored, conviction = {each.candidate.node: each for each in ranking.scored}, dict(ranking.conviction)
    for hit, linked in links.items():
        ceiling = scored[hit].score
        for other in linked:
            score, candidate = scored.get(other.node, (0.0, other))
            gain = LINK_SHARE * max(ceiling - score, 0) / math.sqrt(len(linked))
            scored[other.node] = Scored(score + gain, candidate)
            conviction[other.node] = max(conviction.get(other.node, 0), PLAUSIBLE)
    return Ranking(_in_order(list(scored.values())), conviction)


def worth_showing(ranking: Ranking, evidence: Evidence) -> tuple[list[Scored], bool]:
    """The hits, and whether they are only weak ones."""
    least = LEAST_SHARE * ranking.scored[0].score if ranking.scored and not evidence.lists_keywords else 0
    strong = [(each, ranking.conviction[each.candidate.node]) for each in ranking.scored if each.score >= least]
    if any(conviction >= 1 for _, conviction in strong):
        return [each for each, conviction in strong if conviction >= PLAUSIBLE or each.candidate.session], False
    return [each for each, conviction in strong if conviction >= POSSIBLE][:WEAK_HITS], True


def _in_order(scored: list[Scored]) -> list[Scored]:
    """The newer wins a tie."""
    return sorted(scored, key=lambda each: (-each.score, -each.candidate.time, each.candidate.id))


def _normalised(scores: dict[int, float]) -> dict[int, float]:
    top = max(scores.values()) or 1.0
    return {key: score / top for key, score in scores.items()}


def _by_words(by_id: dict[int, Candidate], evidence: Evidence) -> tuple[dict[int, float], dict[int, float]]:
    """BM25 over weighted fields and neighbours, and the share of the whole query that each passage explains."""
    bodies = {key: f" {each.body} " for key, each in by_id.items()}
    lengths = {key: body.count(" ") - 1 for key, body in bodies.items()}
    usual = sum(lengths.values()) / len(lengths)
    stretches = {key: 1 - LENGTH_PENALTY + LENGTH_PENALTY * length / usual for key, length in lengths.items()}
    labels = [
        (HEADING_WEIGHT, {key: f" {each.heading} " for key, each in by_id.items() if each.heading}),
        (CONTEXT_WEIGHT, {key: f" {each.context} " for key, each in by_id.items() if each.context}),
    ]
    scores, explained = dict.fromkeys(by_id, 0.0), dict.fromkeys(by_id, 0.0)
    # A speaker's name is in all that they say, and in much that is said to them, so it is no evidence by itself.
    weights = {term: weight for term, weight in evidence.weights.items() if term.text not in evidence.speakers}
    for term, weight in (weights := weights or dict(evidence.weights)).items():
        counts = _counts(term.phrases, bodies)
        frequencies = defaultdict(float, {key: count / stretches[key] for key, count in counts.items()})
        for share, texts in labels:
            for key in _counts(term.phrases, texts):
                frequencies[key] += share
        for offset, share in NEIGHBOURS_WORDS.items() if evidence.neighbours else ():
            for key, count in counts.items():
                if (borrower := evidence.neighbours.get((key, -offset), 0)) in by_id:
                    frequencies[borrower] += share * count
        for key, frequency in frequencies.items():
            scores[key] += weight * frequency / (frequency + SATURATION)
            explained[key] += weight
    total = sum(weights.values()) or 1
    pairs = [" ".join(pair) for pair in pairwise(evidence.wording[:MOST_TERMS])]
    in_order = Counter(key for pair in pairs for key in _counts([pair], bodies))
    for key, share in explained.items():
        scores[key] *= math.pow(share / total, COVERAGE_POWER) * (1 + ORDER_WEIGHT * in_order[key] / (len(pairs) or 1))
    return _normalised(scores), {key: share / (total + evidence.unmatched) for key, share in explained.items()}


def _counts(phrases: Sequence[str], texts: dict[int, str]) -> dict[int, int]:
    """How often the texts that hold any of the phrases hold their commonest."""
    found: dict[int, int] = {}
    for phrase in (f" {each} " for each in phrases):
        found |= {key: max(text.count(phrase), found.get(key, 0)) for key, text in texts.items() if phrase in text}
    return found


def _by_meaning(
    by_id: dict[int, Candidate], closeness: Mapping[int, float], evidence: Evidence, by_words: dict[int, float]
) -> dict[int, float]:
    """A passage whose vector is not made yet is taken to mean what its words say."""
    low = max(evidence.ordinary, FAR)
    spread = max(CLOSE, low + FAR / 2, *closeness.values()) - low
    own = {key: max(closeness[key] - low, 0) / spread if key in closeness else by_words[key] for key in by_id}

    def among_neighbours(key: int) -> float:
        around = ((evidence.neighbours.get((key, offset), 0), share) for offset, share in NEIGHBOURS_MEANING.items())
        return OWN_MEANING * (own[key] + sum(share * own.get(other, 0) for other, share in around))

    return {key: among_neighbours(key) if _has_neighbours(key, evidence) else own[key] for key in by_id}


def _with_sessions(by_id: dict[int, Candidate], scores: dict[int, float], evidence: Evidence) -> dict[int, float]:
    """A passage outside any session is a session of its own. One that matches in no way gains nothing."""
    best: dict[int, float] = {}
    for key, each in by_id.items():
        best[each.session or key] = max(best.get(each.session or key, 0), scores[key])

    def gain(key: int, each: Candidate) -> float:
        before = by_id.get(evidence.neighbours.get((key, -1), 0))
        asked = scores[before.id] if before and "?" in before.passage.text else 0
        return SESSION_WEIGHT * best[each.session or key] + REPLY_WEIGHT * asked

    return {key: scores[key] and scores[key] + gain(key, each) for key, each in by_id.items()}


def _is_subject(candidate: Candidate, evidence: Evidence) -> bool:
    return candidate.node in evidence.subjects or candidate.speaker in evidence.speakers


def _has_neighbours(key: int, evidence: Evidence) -> bool:
    return (key, -1) in evidence.neighbours or (key, 1) in evidence.neighbours


def _standing(candidate: Candidate, evidence: Evidence) -> float:
    if candidate.node in evidence.subjects or candidate.speaker in evidence.speakers[:1]:
        return SUBJECT_BONUS
    if candidate.speaker in evidence.speakers:
        return OTHER_SPEAKER_BONUS
    return RELATED_BONUS * (candidate.node in evidence.related)


def _bonus(candidate: Candidate, evidence: Evidence, score: float) -> float:
    bonus = NAMED_BONUS * (candidate.node in evidence.named)
    if score:
        tells_time = not _TIME_WORDS.isdisjoint(candidate.body.split())
        bonus += _standing(candidate, evidence) + TELLS_TIME_BONUS * (evidence.asks_when and tells_time)
        if candidate.speaker and _has_neighbours(candidate.id, evidence):
            text = candidate.passage.text
            bonus += OPENING_BONUS * ((candidate.id, -1) not in evidence.neighbours) + DATING_BONUS * tells_time
            bonus += NAMING_BONUS * sessions.names_something(text) + ASKING_BONUS * ("?" in text)
    if span := evidence.span:
        bonus += IN_SPAN_BONUS * (span.start <= candidate.time < span.end)
        bonus += NEAR_SPAN_BONUS * (span.start - NEAR_SPAN[0] <= candidate.time < span.end + NEAR_SPAN[1])
    return bonus


def _factor(candidate: Candidate, now: int) -> float:
    recency = math.pow(0.5, max(now - candidate.time, 0) / RECENCY_HALF_LIFE)
    importance = 0.5 if candidate.importance is None else candidate.importance
    return (1 - RECENCY_WEIGHT * (1 - recency)) * (1 + IMPORTANCE_WEIGHT * (importance - 0.5))


def _conviction(candidate: Candidate, coverage: float, evidence: Evidence) -> float:
    span = evidence.span
    if candidate.node in evidence.named or (span and span.start <= candidate.time < span.end):
        return 1
    if evidence.lists_keywords and coverage:
        return 1
    subject = SUBJECT_CONVICTION * _is_subject(candidate, evidence)
    if evidence.closeness is None or candidate.id not in evidence.closeness:
        return max(coverage / CONVINCING_COVERAGE_ALONE + subject, PLAUSIBLE) if coverage else 0
    by_meaning = (evidence.closeness[candidate.id] - FAR) / (CONVINCING_CLOSENESS - FAR)
    return 1 if coverage >= CONVINCING_COVERAGE else by_meaning + coverage + subject
