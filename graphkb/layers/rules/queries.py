"""Classes of query, each with a budget and the layers that it prefers."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from graphkb.layers.model import LAYERS, Layer
from graphkb.layers.rules.wording import cue
from graphkb.text import words

FEW_WORDS = 5
# A match outside the preferred layers counts a little less, and is shown only if it is near the best.
OTHER_LAYER_WEIGHT = 0.85
NEAR_THE_BEST = 0.7

T = TypeVar("T")


class QueryClass(NamedTuple):
    name: str
    tokens: int
    in_project: tuple[Layer, ...]
    in_global: tuple[Layer, ...]
    listed: tuple[Layer, ...]  # shown, newest first, for a query that names no subject


CONTINUATION = QueryClass("continuation", 200, ("working",), (), ("working",))
KEYWORDS = QueryClass("keywords", 200, LAYERS, LAYERS, ("working",))
PROCEDURAL = QueryClass("procedural", 300, ("procedures", "working"), ("procedures",), ("procedures",))
FACT = QueryClass("fact", 500, ("facts", "working"), ("facts",), ("facts",))
DEEP_RECALL = QueryClass("deep recall", 1500, ("episodes", "facts"), ("episodes",), ("episodes",))
COMPLEX = QueryClass("complex", 2000, LAYERS, ("facts", "procedures"), LAYERS)

_CARRY_ON = cue(
    """continue|carry on|go on|go ahead|keep going|resume|proceed|pick up|what next|what(?:'s| is) next
    |where (?:were we|was i|did (?:we|i) (?:leave off|stop))|what (?:was|were|am|are) (?:i|we) (?:doing|working on)"""
)
_PAST = cue(
    """exact(?:ly)?|verbatim|word for word|quote|what happened|history|previously|earlier|yesterday|ago
    |last (?:time|night|week|month|year|sprint|session)|when did|what did (?:i|we|you) (?:say|do)|went wrong"""
)
_HOW = cue("how (?:to|(?:do|does|should|can|would) (?:i|we|you|one))|steps|procedures?|instructions|checklist")
_MAKE = cue("write|create|make|build|implement|generate|add|refactor|set up")
_QUESTION = cue("what|which|who|whose|where|when|why|how|remind me|tell me")
_MANNER = cue("exactly|verbatim|word for word|remind me|tell me|did (?:i|we|you) say|the steps|what happened")
# Words that say what kind of answer is wanted, and nothing of its subject.
_GENERAL = frozenset(
    words.tokens(
        """ok okay let lets now just all everything left off work task current recent recently latest happen happened
        last week month time yesterday today earlier previous previously session start project context overview
        summary status know remember memory fact decision rule procedure convention show tell remind key"""
    )
) | set(words.tokens(" ".join(words.STOP_WORDS)))


def classify(query: str) -> QueryClass:
    """The more particular wording wins: nearly every question holds a question word."""
    carry_on = _CARRY_ON.search(query)
    if carry_on and not has_subject(query[: carry_on.start()]) and not _HOW.search(query):
        return CONTINUATION
    if _PAST.search(query):
        return DEEP_RECALL
    is_question = _QUESTION.search(query)
    if _HOW.search(query) or (_MAKE.search(query) and not is_question):
        return PROCEDURAL
    if is_question:
        return FACT
    is_short = len(words.split(query)) < FEW_WORDS and not {"?", "？"} & set(query)
    return KEYWORDS if is_short else COMPLEX


def sought(query: str, kind: QueryClass) -> str:
    """What to search for. "Continue" and "remind me" ask for no memory that holds those words."""
    if kind is not CONTINUATION:
        return rest if has_subject(rest := _MANNER.sub(" ", query)) else query
    rest = _CARRY_ON.sub(" ", query)
    return rest if has_subject(rest) else ""


def has_subject(query: str) -> bool:
    return not _GENERAL.issuperset(words.tokens(query))


def favour(matches: Sequence[tuple[float, bool, T]]) -> list[T]:
    """Orders matches, each given with its score and whether its layer is preferred. Ties keep their order."""
    best = max((score for score, _, _ in matches), default=0.0)
    weighed = [
        (score if preferred else score * OTHER_LAYER_WEIGHT, match)
        for score, preferred, match in matches
        if preferred or score >= NEAR_THE_BEST * best
    ]
    return [match for _, match in sorted(weighed, key=lambda each: -round(each[0], 6))]
