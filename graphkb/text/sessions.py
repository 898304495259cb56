"""Who is speaking in the memories of a conversation, and whom a query names."""

import re
from collections.abc import Iterable

from graphkb.model import keys
from graphkb.text import words

LEAST_TURNS = 3  # a label that begins fewer memories is a heading, not a speaker

_LABEL = re.compile(r"\s*(?:\[[^\]\n]{1,40}\]\s*)?\**([^\W\d][\w.'’-]{0,30}(?: [\w.'’-]{1,30}){0,2})\**:\**\s")
_WORD_OF_NAME = re.compile(r"\w(?:[\w.'’+#]*[\w+#])?")
_POSSESSIVE = re.compile(r"['’]s$")
# A capital within a sentence, though not after a comma or a greeting, where it is someone being addressed.
_NAME_IN_PASSING = re.compile(r"(?<=[a-z] )(?<![Hh]ey )(?<![Hh]i )(?<![Tt]hanks )(?<![Hh]ello )[\"“]?[A-Z][a-z]")
_NAME_WORDS = 4
_MOST_WORDS = 60


def speaker(text: str) -> str | None:
    """Return the folded name with which a line of a transcript begins, as in `Ann: …` or `[10:02] **Ann:** …`."""
    return keys.fold(found[1]) if (found := _LABEL.match(text)) else None


def spoken(text: str) -> str:
    """Return a line of a transcript without its speaker."""
    return text[found.end() :] if (found := _LABEL.match(text)) else text


def names_something(text: str) -> bool:
    return _NAME_IN_PASSING.search(spoken(text)) is not None


def possible_names(query: str) -> list[str]:
    """List each run of a few words, folded as names are."""
    found = [_POSSESSIVE.sub("", word) for word in _WORD_OF_NAME.findall(keys.fold(query))[:_MOST_WORDS]]
    runs = (found[start : start + length] for start in range(len(found)) for length in range(1, _NAME_WORDS + 1))
    return list(dict.fromkeys(" ".join(run) for run in runs if not words.STOP_WORDS.issuperset(run)))


def without(text: str, names: Iterable[str]) -> str:
    for name in names:
        text = re.sub(rf"\b{re.escape(name)}(?:['’]s)?\b ?", "", text, flags=re.I)
    return text
