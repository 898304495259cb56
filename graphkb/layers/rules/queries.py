"""Classes of query, each with a budget and the layers that it prefers."""

from typing import NamedTuple

from graphkb.layers.model import LAYERS, Layer
from graphkb.layers.rules.wording import LISTS, cue
from graphkb.text import words

FEW_WORDS = 5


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

_GENERAL = frozenset(words.tokens(" ".join(LISTS.words("general") | words.STOP_WORDS)))


def classify(query: str) -> QueryClass:
    """Choose a query's class. The more particular wording wins, since nearly every question holds a question word."""
    carry_on = cue("carry on").search(query)
    if carry_on and not has_subject(query[: carry_on.start()]) and not cue("how").search(query):
        return CONTINUATION
    if cue("past").search(query):
        return DEEP_RECALL
    is_question = cue("question").search(query)
    if cue("how").search(query) or (cue("make").search(query) and not is_question):
        return PROCEDURAL
    if is_question:
        return FACT
    is_short = len(words.split(query)) < FEW_WORDS and not {"?", "？"} & set(query)
    return KEYWORDS if is_short else COMPLEX


def sought(query: str, kind: QueryClass) -> str:
    """Return what to search for. "Continue" and "remind me" ask for no memory that holds those words."""
    if kind is not CONTINUATION:
        return rest if has_subject(rest := cue("manner").sub(" ", query)) else query
    rest = cue("carry on").sub(" ", query)
    return rest if has_subject(rest) else ""


def has_subject(query: str) -> bool:
    return not _GENERAL.issuperset(words.tokens(query))
