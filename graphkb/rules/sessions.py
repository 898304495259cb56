"""Who is speaking in the memories of a conversation."""

import re

from graphkb.model import keys

_LABEL = re.compile(r"\s*(?:\[[^\]\n]{1,40}\]\s*)?\**([^\W\d][\w.'’-]{0,30}(?: [\w.'’-]{1,30}){0,2})\**:\**\s")


def speaker(text: str) -> str | None:
    """The folded name with which a line of a transcript begins, as in `Ann: …` or `[10:02] **Ann:** …`."""
    return keys.fold(found[1]) if (found := _LABEL.match(text)) else None
