"""The turns of phrase that several rules look for, and where sentences end."""

import re
from itertools import islice

SCANNED = 20_000  # characters; the start of a text shows what kind it is

# Not at the dot of `v1.2`, `main.py` or `e.g.`, nor after the number of a step.
_SENTENCE_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bcf)(?<!\b[DM]r)(?<!\bMrs)(?<!\bapprox)(?<!^\d)(?<!: \d)"
    r"[.!?][\"')”]?(?=\s|\Z)"
    r"|[。！？]|(?<=[^\s:])(?=[ \t\r]{0,3}\n)",
    re.MULTILINE,
)


def cue(phrases: str) -> re.Pattern[str]:
    """Alternatives between bars, as whole words in any case. A space is any white space; an apostrophe, either kind."""
    spelt = re.sub(r"\n\s*", "", phrases).replace(" ", r"\s+").replace("'", "['’]")
    return re.compile(rf"(?<!\w)(?:{spelt})(?!\w)", re.IGNORECASE)


DECIDED = cue(
    """decided|decision|chose|chosen|settled on|opted|agreed|going with|went with|switched to|migrated to|adopted
    |standardi[sz]ed on|(?:we|i) (?:picked|selected)|(?:we will|we'll) (?:use|go with)"""
)
REASON = cue("because|due to|so that|in order to|given that|the reason (?:is|was)|since(?= (?:it|we|they|the|our))")
RULE = cue(
    """always|never|(?<!\\bI\\s)(?:must|should)(?! (?:we|i)\\b)|shouldn't|mustn't|make sure|ensure that|be sure to
    |rule|convention|guideline|checklist|how to|steps? to|step 1
    |whenever|every time|each time|runbook|best practice"""
)
RULE_OPENING = re.compile(
    r"^\W*(?:(?:if|when|before|after|to)\s[^.\n]{2,120}?(?:[,:]|\sthen)\s+(?!(?:we|i|it|the|they)\s)"
    r"|(?:do not|don['’]t|avoid|prefer|first,?)\s)",
    re.IGNORECASE,
)
TROUBLE = cue(
    """bugs?|errors?|crash(?:e[sd]|ing)?|fail(?:s|ed|ing|ures?)?|broke|broken|outage|incident|regression|leak(?:s|ed)?
    |deadlock(?:ed)?|race condition|exception|timed out|corrupt(?:ed|ion)?|problem|stalled|hung|went down"""
)


def sentences(text: str, most: int) -> str:
    """The text up to the end of so many sentences, exactly as it was written."""
    text = text.strip()
    ends = list(islice(_SENTENCE_END.finditer(text), most))
    return text[: ends[-1].end()] if len(ends) == most else text


def without_reason(text: str) -> str:
    """In "we use X because it must work offline", the second half sets no rule."""
    text = text[:SCANNED]
    found = REASON.search(text)
    if not (found and found.start()):
        return text
    reason = sentences(text[found.start() :], 1)
    return text[: found.start()] + text[found.start() + len(reason) :]


def is_rule(text: str) -> bool:
    said = without_reason(text)
    return bool(RULE.search(said) or RULE_OPENING.match(said))
