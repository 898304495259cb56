"""Puts a plain text into Markdown so that it shows as it is written, and never as HTML."""

import re
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from graphkb.files import markdown

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# What a renderer would swallow or hide: backslashes that escape something, a tag, an entity, Obsidian's comment.
HAZARD = (
    r"(?P<formula>(?<![\w\\])\$\$?[^$<%\[`~]{1,2000}\$)"  # its backslashes are its own
    r"|(?P<slashes>\\+(?=[!-/:-@\[\]^_`{-~]|[\r\n]|\Z)|\\{2,})(?P<sign>[!#$&(*<>\[\]_`|~%])?"
    r"|<(?=[A-Za-z/!?])|&(?=#?\w+;)|%(?=%)"
)

_HAZARD = re.compile(HAZARD)
_LIVE_TAG = re.compile(r"(?<!\\)((?:\\\\)*+)<(?=[A-Za-z/!?])")


def as_text(text: str) -> str:
    """Escape the hazards outside code. Emphasis, lists and links go on working."""
    if not _HAZARD.search(text):
        return text
    hazards = _HAZARD.finditer(markdown.prose(text, html=True))
    return edited(text, ((*found.span(), escaped(found)) for found in hazards if not found["formula"]))


def edited(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """Replace each span of a text, given in order. One that overlaps an earlier one is passed over."""
    pieces, done = [], 0
    for start, end, new in edits:
        if start >= done:
            pieces += [text[done:start], new]
            done = end
    return "".join(pieces) + text[done:]


def escaped(found: re.Match[str]) -> str:
    """Spell one match of `HAZARD`. A sign that a backslash made plain stays plain."""
    if found["formula"]:
        return found[0]
    if found["slashes"]:
        return found["slashes"] * 2 + (f"\\{found['sign']}" if found["sign"] else "")
    return f"\\{found[0]}"


def without_html(page: str) -> str:
    """Make sure of a whole page. What was code in a text alone may not be code among its neighbours, or in a table.

    If any tag is live, all are escaped, in code too: there it costs only a backslash that shows.
    """
    if _LIVE_TAG.search(page) and any(_has_html(parser, page) for parser in _parsers()):
        return _LIVE_TAG.sub(r"\1\\<", page)
    return page


def _has_html(parser: "MarkdownIt", page: str) -> bool:
    tokens = (token for block in parser.parse(page) for token in (block, *(block.children or ())))
    return any(token.type in ("html_block", "html_inline") for token in tokens)


@cache
def _parsers() -> tuple["MarkdownIt", ...]:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark"), MarkdownIt("commonmark").enable("table"), markdown.new_parser()
