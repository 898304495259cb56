"""The turns of phrase that several rules look for, and where sentences end."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from graphkb.text.word_lists import WordLists

SCANNED = 20_000  # characters; the start of a text shows what kind it is

# Not at the dot of `v1.2`, `main.py` or `e.g.`, nor after the number of a step.
_SENTENCE_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bcf)(?<!\b[DM]r)(?<!\bMrs)(?<!\bapprox)(?<!^\d)(?<!: \d)"
    r"[.!?][\"')”]?(?=\s|\Z)"
    r"|[。！？]|(?<=[^\s:])(?=[ \t\r]{0,3}\n)",
    re.MULTILINE,
)
_RULE_OPENING = re.compile(
    r"^\W*(?:(?:if|when|before|after|to)\s[^.\n]{2,120}?(?:[,:]|\sthen)\s+(?!(?:we|i|it|the|they)\s)"
    r"|(?:do not|don['’]t|avoid|prefer|first,?)\s)",
    re.IGNORECASE,
)
LISTS = WordLists(__file__)


@cache
def cue(section: str) -> re.Pattern[str]:
    """Return a pattern for any cue in a section of `wording.txt`. Compiling them all would slow every start."""
    return _compiled(LISTS.pattern(section))


def meanings(section: str, text: str) -> Iterator[str]:
    """Yield what follows the arrow of each line in a section whose cue is in the text."""
    return (meaning for phrases, meaning in LISTS.pairs(section) if _compiled(phrases).search(text))


@cache
def _compiled(phrases: str) -> re.Pattern[str]:
    spelt = phrases.replace(" ", r"\s+").replace("'", "['’]")
    return re.compile(rf"(?<!\w)(?:{spelt})(?!\w)", re.IGNORECASE)


def sentences(text: str, most: int) -> str:
    """Return the text up to the end of so many sentences, exactly as it was written."""
    text = text.strip()
    ends = list(islice(_SENTENCE_END.finditer(text), most))
    return text[: ends[-1].end()] if len(ends) == most else text


def without_reason(text: str) -> str:
    """Drop the clause that gives a reason. In "we use X because it must work offline", it sets no rule."""
    text = text[:SCANNED]
    found = cue("reason").search(text)
    if not (found and found.start()):
        return text
    reason = sentences(text[found.start() :], 1)
    return text[: found.start()] + text[found.start() + len(reason) :]


def is_rule(text: str) -> bool:
    said = without_reason(text)
    return bool(cue("rule").search(said) or _RULE_OPENING.match(said))
