"""The sections of a Markdown text. Each runs from its heading to the next one that is as high or higher."""

import re

from graphkb.files import markdown
from graphkb.model.keys import fold

Section = tuple[int, int]  # its first line below the heading, counted from 0, and the line after its last

_ROW_OR_ITEM = re.compile(r" *(?:(?P<row>\|)|(?P<bullet>[-*+] )|(?P<numbered>\d+[.)] ))")


def named(text: str, heading: str) -> list[Section]:
    """List the sections under this heading, in any case. With `#` signs, it means none of a higher level."""
    headings, wanted = markdown.headings(text), fold(markdown.bare_heading(heading))
    level = next((each.level for each in markdown.headings(heading)), 0)
    lines = len(markdown.lines_of(text))
    found = [at for at, each in enumerate(headings) if fold(each.text) == wanted and each.level >= level]
    return [
        (headings[at].end, next((each.first for each in headings[at + 1 :] if each.level <= headings[at].level), lines))
        for at in [at for at in found if headings[at].level == level] or found
    ]


def without_heading(text: str, heading: str) -> str:
    """Return a text without the blank lines at its start, and without this heading if it begins with it."""
    text = text.lstrip("\r\n")
    for first in markdown.headings(text)[:1]:
        if first.first == 0 and fold(first.text) == fold(markdown.bare_heading(heading)):
            return "".join(markdown.lines_of(text)[first.end :]).lstrip("\r\n")
    return text


def written(text: str, section: Section | None, new: str, *, append: bool) -> str:
    """Return the text with a section, or without one its whole, replaced or added to. The rest stays as it is."""
    lines = markdown.lines_of(text)
    first, end = section or (0, len(lines))
    before, old, after = "".join(lines[:first]), "".join(lines[first:end]), "".join(lines[end:])
    newline = "\r\n" if "\r\n" in text else "\n"
    kept = [part.strip("\r\n") for part in (before, old if append else "") if part.strip()]
    new = re.sub(r"\r?\n", newline, new.strip("\r\n"))
    if append and old.strip() and _continues(kept[-1], new):
        new = kept.pop() + newline + new
    blocks = (2 * newline).join([*kept, new] if new.strip() else kept)
    return blocks + (2 * newline + after if after else newline)


def _continues(block: str, addition: str) -> bool:
    """Tell whether an addition is a further row of a table or item of a list, which a blank line would cut off."""
    last, first = _ROW_OR_ITEM.match(block.rpartition("\n")[2]), _ROW_OR_ITEM.match(addition)
    return bool(last and first and last.lastgroup == first.lastgroup)
