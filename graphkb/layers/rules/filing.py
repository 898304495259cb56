"""The tags, the layer and the file that a memory's wording suggests."""

import re
from collections.abc import Collection

from graphkb.layers.model import Card, Layer
from graphkb.layers.rules import wording
from graphkb.layers.rules.wording import cue
from graphkb.model import times

LASTING_IMPORTANCE = 0.7

# A verb in the present tense after a subject, as in "The till prints two copies".
_PRESENT = re.compile(r"\s*(?:The|Our|Each|Every|This)\s(?:[\w-]+\s){1,3}[a-z]{2,}[^s\W]s\s")


def tags(card: Card) -> tuple[str, ...]:
    return tuple(wording.meanings("tags", _text(card)))


def layer(card: Card, importance: float) -> Layer:
    if (lasting := lasting_layer(card)) != "facts" or importance > LASTING_IMPORTANCE:
        return lasting
    text = _text(card)
    states = cue("statement").search(text) or _PRESENT.match(text) or cue("decided").search(text)
    return "facts" if (states or "why" in card.fields) and not cue("task").search(text) else "working"


def lasting_layer(card: Card) -> Layer:
    """Choose where a memory goes if it is not to stay in `working`."""
    if wording.is_rule(card.what) or card.fields.keys() & {"do", "dont"}:
        return "procedures"
    said = wording.without_reason(card.what)
    if cue("decided").search(said):  # it holds until it is changed, whenever it was taken
        return "facts"
    return "episodes" if cue("event").search(said) or card.fields.keys() & {"symptom", "fix", "root-cause"} else "facts"


def file(card: Card, layer: str, tags: Collection[str], time: int) -> str:
    if layer == "working":
        return "session.md"
    if layer == "episodes":
        return f"{times.iso(time)[:10]}.md"
    text, folded = _text(card), {tag.casefold() for tag in tags}
    if layer == "procedures":
        return next(wording.meanings("procedure files", text), "general.md")
    if folded & {"architecture", "design"}:
        return "architecture.md"
    if folded & {"database", "api"}:
        return "technology.md"
    return "team.md" if cue("team").search(text) else "general.md"


def _text(card: Card) -> str:
    return "\n".join([card.what[: wording.SCANNED], card.title, *card.fields.values()])[: 2 * wording.SCANNED]
