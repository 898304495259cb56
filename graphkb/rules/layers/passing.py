"""Whether a memory is plainly a passing task. Only such a one is pruned unasked, so any doubt counts against it."""

import re

from graphkb.model.layers import Card
from graphkb.rules.layers import wording
from graphkb.rules.layers.wording import cue

_LABELLED = re.compile(
    r"[\s*#-]*(?:\[ \]|(?-i:TODO|WIP|FIXME)(?= (?!(?:lists?|limits?|comments?|items?|is|means)\b))"
    r"|\[?(?:to-?do|wip|in progress|(?:current |next )?task|next(?: steps?| up)?|scratch)\**(?::|\]| [-–—] ))",
    re.IGNORECASE,
)
_WORK = (
    "working on|looking (?:at|into)|fixing|debugging|refactoring|investigating|implementing|reviewing|testing|updating"
    "|rewriting|renaming|adding|drafting|editing|checking|migrating|wiring|tidying|cleaning up|setting up"
)
# The writer's own work of the moment. That somebody else "is working on her thesis" is a fact about them.
_UNDER_WAY = re.compile(
    rf"\W*(?:(?:i|we)(?: am| are|['’]m|['’]re) )?(?:(?:currently|still|now|just) )*"
    rf"(?:{_WORK}|half ?way through|in the middle of|about to|left off|next (?:step|up) is)\b"
    r"|\W*(?:(?:i|we) )?still (?:need|have) to\b|.{1,80} (?:is|are) (?:still )?in progress\W*$",
    re.IGNORECASE,
)
_STATES_MORE = cue(
    """is|are|was|were|has|have|takes|needs|requires|uses|makes|means|helps|happens|causes|breaks|costs|gives|works
    |can|will|because|since|every|usually|always|never|my|years?|months?"""
)
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|\n+")


def is_task(card: Card) -> bool:
    """Tells whether the text is labelled as a task, or every sentence of it tells of work under way and no more."""
    text = card.what[: wording.SCANNED].strip()
    return _LABELLED.match(text) is not None or all(map(_is_under_way, _SENTENCE_END.split(text)))


def _is_under_way(sentence: str) -> bool:
    found = _UNDER_WAY.match(sentence)
    return found is not None and not _STATES_MORE.search(sentence, found.end())
