"""How much a memory matters, from nine signals in its own text."""

import math
import re
from collections.abc import Collection, Iterable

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

_DECISION = (
    (wording.DECIDED, 0.5),
    (cue("plan(?:ning)? to|going to|intend to|we will|we'll"), 0.25),
    (cue("maybe|might|considering|thinking (?:of|about)|leaning"), 0.15),
)
_CRITICAL = r"(?<!not\s)(?:critical|crucial|essential|important|vital|mandatory)"
_EMPHASIS = (
    (cue(f"{_CRITICAL}|never|always|(?<!\\bI\\s)must|under no circumstances"), 0.6),
    (cue("remember|don't forget|do not forget|keep in mind|warning|beware"), 0.4),
    (cue("note that|note(?=:)|reminder|heads up"), 0.35),
)
_CODE = (
    (re.compile("```"), 0.6),
    (re.compile(r"`[^`\n]+`"), 0.45),
    (cue("functions?|class(?:es)?|methods?|variables?|modules?|endpoints?|interfaces?|scripts?|quer(?:y|ies)"), 0.3),
)
_DESIGN = cue("architecture|design|pattern|algorithm|schema|protocol|scalability|concurrency|latency|trade-?offs?")
_PRAISE = cue("great|excellent|perfect|works well|solved|success(?:ful)?|love|elegant")
_CONVERSATION = cue("from now on|going forward|in future|as (?:we )?(?:discussed|agreed)|as i said|we talked about")
_MODAL = cue("should|must|can|could|would|shall|will")
_ACRONYM = re.compile(r"\b[A-Z]{2,6}\b")
_LONGER_WORD = re.compile(r"\w{4,}")


def score(card: Card, tags: Collection[str]) -> float:
    left = math.prod(math.pow(1 - value, WEIGHTS[name]) for name, value in signals(card, tags).items())
    return min(1 - (1 - STATEMENT) * left, HIGHEST)


def signals(card: Card, tags: Collection[str]) -> dict[str, float]:
    more = [value for value in card.fields.values() if value not in card.what]
    text = "\n".join([card.what, *more])[: wording.SCANNED]
    decision = _first(_DECISION, text)
    longer = {word.casefold() for word in _LONGER_WORD.findall(text)}
    trouble, praise = len(wording.TROUBLE.findall(text)), len(_PRAISE.findall(text))
    details = (len(text) > 500) + (len(set(_ACRONYM.findall(text))) >= 3) + ("`" in text)
    is_question = card.what.rstrip().endswith(("?", "？"))
    return {
        "decision": decision + 0.1 * bool(decision and ("why" in card.fields or wording.REASON.search(text))),
        "emphasis": _first(_EMPHASIS, text),
        "code": _first(_CODE, text),
        "depth": 0.2 * details + 0.1 * bool(_DESIGN.search(text)),
        "novelty": 0.7 * len(longer - {tag.casefold() for tag in tags}) / max(len(longer), 1),
        "sentiment": min(0.15 * trouble, 0.5) or min(0.1 * praise, 0.4),
        "conversation": 0.6 * bool(_CONVERSATION.search(text)),
        "question": (0.4 if _MODAL.search(text) else 0.2) if is_question else 0.05,
        "structure": _structure(set(card.fields)),
    }


def _first(grades: Iterable[tuple[re.Pattern[str], float]], text: str) -> float:
    return next((value for pattern, value in grades if pattern.search(text)), 0.0)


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
