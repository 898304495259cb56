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
_LABELLED = re.compile(
    r"[\s*#-]*(?:\[ \]|(?-i:TODO|WIP|FIXME)(?= (?!(?:lists?|limits?|comments?|items?|apps?|is|means)\b))"
    r"|\[?(?:to-?do|wip|(?:current|next) task|next steps?)\**(?::|\]| [-–—] ))(?P<task>.+)",
    re.IGNORECASE,
)
# The whole text must be the writer at work on a piece of software. A PhD or a novel is worked on for years, and
# "Updating the firmware" may be the subject of a fact.
_UNDER_WAY = re.compile(
    r"(?:(?:(?:i|we)(?: am| are|['’]m|['’]re) (?:currently |still |now )?|currently |still )"
    r"(?:working on|looking into|fixing|debugging|refactoring|investigating|implementing|reviewing|rewriting)"
    r"|working on|(?:i am |i['’]m )?half ?way through) "
    r"(?P<task>(?:the|an?|this) (?:[\w-]*[^\Ws] ){0,2}"
    r"(?:bug|fix|crash|test|build|form|page|parser|module|function|endpoint|script|refactor|ticket|pr|pull request)s?)"
    r"[.!]?",
    re.IGNORECASE,
)
# A figure, a date, a reason or a further clause may be worth keeping after the week is over.
_DETAIL = re.compile(r"[\d:;@(]|[.!?] ")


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


def is_passing_task(card: Card) -> bool:
    """Tell whether the text is one line that names a task, or work under way, and says no more.

    Only such a one is pruned unasked, so any doubt counts against it.
    """
    text = card.what[: wording.SCANNED].strip()
    found = _LABELLED.fullmatch(text) or _UNDER_WAY.fullmatch(text)
    return found is not None and not (_DETAIL.search(found["task"]) or cue("lasting").search(found["task"]))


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
