"""How much a memory matters, from nine signals in its own text."""

import math
import re
from collections.abc import Collection

from graphkb.layers.model import Card
from graphkb.layers.rules import wording
from graphkb.layers.rules.wording import cue

CHATTER = 0.1  # the score of a text that the gates refuse
STATEMENT = 0.18  # any other text starts from here
HIGHEST = 0.95

# Each signal closes part of the gap to 1, so a weak one never drags a strong one down. A weight is an exponent on the
# part left open. A decision with its reason, or a marked emphasis, is enough for promotion.
WEIGHTS = {
    "decision": 1.1,
    "emphasis": 1.1,
    "code": 0.3,
    "depth": 0.3,
    "novelty": 0.06,
    "sentiment": 0.4,
    "conversation": 0.6,
    "question": 0.2,
    "structure": 0.35,
}

_CODE_SPAN = re.compile(r"`[^`\n]+`")
_ACRONYM = re.compile(r"\b[A-Z]{2,6}\b")
_LONGER_WORD = re.compile(r"\w{4,}")


def score(card: Card, tags: Collection[str]) -> float:
    left = math.prod(math.pow(1 - value, WEIGHTS[name]) for name, value in signals(card, tags).items())
    return min(1 - (1 - STATEMENT) * left, HIGHEST)


def signals(card: Card, tags: Collection[str]) -> dict[str, float]:
    more = [value for value in card.fields.values() if value not in card.what]
    text = "\n".join([card.what, *more])[: wording.SCANNED]
    decision = 0.5 if cue("decided").search(text) else _strength("intention", text)
    if decision and ("why" in card.fields or cue("reason").search(text)):
        decision += 0.1
    longer = {word.casefold() for word in _LONGER_WORD.findall(text)}
    trouble, praise = len(cue("trouble").findall(text)), len(cue("praise").findall(text))
    details = (len(text) > 500) + (len(set(_ACRONYM.findall(text))) >= 3) + ("`" in text)
    is_question = card.what.rstrip().endswith(("?", "？"))
    return {
        "decision": decision,
        "emphasis": _strength("emphasis", text),
        "code": 0.6 if "```" in text else 0.45 if _CODE_SPAN.search(text) else _strength("code", text),
        "depth": 0.2 * details + _strength("design", text),
        "novelty": 0.7 * len(longer - {tag.casefold() for tag in tags}) / max(len(longer), 1),
        "sentiment": min(0.15 * trouble, 0.5) or min(0.1 * praise, 0.4),
        "conversation": _strength("conversation", text),
        "question": (0.4 if cue("modal").search(text) else 0.2) if is_question else 0.05,
        "structure": _structure(set(card.fields)),
    }


def _strength(section: str, text: str) -> float:
    return float(next(wording.meanings(section, text), 0))


def _structure(names: set[str]) -> float:
    grades = (
        (names & {"rejected", "constraint"}, 0.7),
        (names >= {"symptom", "fix"}, 0.6),
        (names >= {"do", "dont"}, 0.5),
        (names & {"symptom", "fix", "root-cause", "workaround"}, 0.4),
        ("do" in names, 0.3),
        ("why" in names, 0.2),
    )
    return next((value for holds, value in grades if holds), 0.1)
