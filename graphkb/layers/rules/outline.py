"""Gives prose a title, and lifts its clauses into named fields. The prose itself stays whole."""

import re

from graphkb.layers.model import Card
from graphkb.layers.rules import wording
from graphkb.layers.rules.wording import cue

TITLE_WIDTH = 60
LONGEST_FIELD = 300

_CHOICE = re.compile(
    r"\b(?:use|chose|picked|selected|adopted|with|on|for|to)\s+([A-Z][\w.+#-]*[\w+#])"
    r"(?:\s+(?:for|as)\s+(?:(?:the|our|an?)\s+)?([^,;:]+))?"
)
# Each field, with the cue that it follows.
_DECISION_FIELDS = {"why": "reason", "rejected": "rejected", "constraint": "constraint"}
_PROBLEM_FIELDS = {"symptom": "symptom", "fix": "fix", "root-cause": "root cause", "workaround": "workaround"}
_RULE_FIELDS = {"do": "required", "dont": "forbidden", "format": "format"}
_FILE = re.compile(r"(?<![\w./-])[\w./-]{1,200}\.(?:py|[jt]sx?|go|rs|java|rb|cs|cpp|c|php|sql|ya?ml|json|toml|sh)\b")


def outline(text: str) -> Card:
    start = text[: wording.SCANNED]
    if decided := cue("decided").search(start):
        return Card(_choice(start[decided.start() :]) or title(start), text, _lifted(start, _DECISION_FIELDS))
    if wording.is_rule(start):
        return Card(title(start), text, _lifted(start, _RULE_FIELDS))
    if cue("trouble").search(start):
        file = _FILE.search(start)
        return Card(title(start), text, _lifted(start, _PROBLEM_FIELDS) | ({"file": file[0]} if file else {}))
    return Card(title(start), text)


def title(text: str) -> str:
    """Return the first sentence, cut at a word break."""
    whole = " ".join(wording.sentences(text[: wording.SCANNED], 1).split()).removesuffix(".") or "Untitled"
    cut = whole if len(whole) <= TITLE_WIDTH else whole[: TITLE_WIDTH + 1].rpartition(" ")[0] or whole[:TITLE_WIDTH]
    is_plain_word = (first := cut.split()[0]).isalpha() and first.islower()  # `iOS` and `main.py` keep their case
    return cut[0].upper() + cut[1:] if is_plain_word else cut


def _choice(decision: str) -> str:
    found = _CHOICE.search(_clause(decision, ["reason", "rejected"]))
    return title(f"{found[1]} — {title(found[2]) if found[2] else 'Decision'}") if found else ""


def _lifted(text: str, cues: dict[str, str]) -> dict[str, str]:
    """Return what follows each field's cue, up to the next one. A constraint may stand inside a reason."""
    stops = [each for each in cues.values() if each != "constraint"]
    starts = {name: found.end() for name, each in cues.items() if (found := cue(each).search(text))}
    clauses = {name: _clause(text[start:], stops) for name, start in starts.items()}
    return {name: clause for name, clause in clauses.items() if 0 < len(clause) <= LONGEST_FIELD}


def _clause(rest: str, stops: list[str]) -> str:
    sentence = wording.sentences(rest.lstrip(" :,"), 1)
    end = min((found.start() for each in stops if (found := cue(each).search(sentence))), default=len(sentence))
    return re.sub(r" (?:and|but|the)$", "", " ".join(sentence[:end].split()), flags=re.IGNORECASE).rstrip(" .,;:")
