"""Which topic a text belongs in, judged by the topics' names, keywords and descriptions."""

import math
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from graphkb.model.topics import is_archive
from graphkb.store.view import View
from graphkb.text import words
from graphkb.topics import read
from graphkb.topics.model import VIEWS, Topic

# Each shared word is evidence, so a score means the same with one topic as with a thousand.
NAMED = 0.65  # a word of the name or a keyword, if no other topic has it
DESCRIBED = 0.4
WHOLE_TEXT = 0.8  # for a name that contains the whole text
LEAST = 0.01

_STOP_STEMS = frozenset(map(words.stem, words.STOP_WORDS))
_READ_CHARACTERS = 20_000


class Route(NamedTuple):
    topic: Topic
    score: float
    reason: str


def routes(view: View, text: str) -> list[Route]:
    """Score the caller's own topics for a text, best first. What goes into another agent's is that agent's to read."""
    own = read.by_id(view, read.own_spaces(view)).values()
    topics = [each for each in own if not is_archive(each.name) and each.name != VIEWS]
    said, whole = set(words.tokens(text[:_READ_CHARACTERS])) - _STOP_STEMS, text.strip().lower()
    shared = [(topic, {stem: cue for stem, cue in _cues(topic).items() if stem in said}) for topic in topics]
    holders = Counter(stem for _, some in shared for stem in some)
    found = []
    for topic, some in shared:
        score = 1 - math.prod(1 - strength / math.sqrt(holders[stem]) for stem, (strength, _) in some.items())
        reason = f"shares {', '.join(sorted({word for _, word in some.values()}))}"
        if said and whole in topic.name and score < WHOLE_TEXT:
            score, reason = WHOLE_TEXT, "its name contains the text"
        if score > LEAST:
            found.append(Route(topic, round(score, 3), reason))
    return sorted(found, key=lambda route: (-route.score, route.topic.name))


@lru_cache(maxsize=4096)
def _cues(topic: Topic) -> dict[str, tuple[float, str]]:
    """Return a topic's words by their stems, each with its strength and as it is written."""
    parts = ((topic.description, DESCRIBED), (" ".join((topic.name, *topic.keywords)), NAMED))
    return {
        stem: (strength, word)
        for text, strength in parts
        for word in words.split(words.prepare(text))
        for stem in words.tokens(word)
    }
