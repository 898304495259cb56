"""Whether a memory is plainly a passing task. Only such a one is pruned unasked, so any doubt counts against it."""

import re

from graphkb.layers.model import Card
from graphkb.layers.rules import wording
from graphkb.layers.rules.wording import cue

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


def is_task(card: Card) -> bool:
    """Tell whether the text is one line that names a task, or work under way, and says no more."""
    text = card.what[: wording.SCANNED].strip()
    found = _LABELLED.fullmatch(text) or _UNDER_WAY.fullmatch(text)
    return found is not None and not (_DETAIL.search(found["task"]) or cue("lasting").search(found["task"]))
