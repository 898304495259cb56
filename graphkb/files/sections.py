"""The sections of a Markdown text. Each runs from its heading to the next one that is as high or higher."""

from graphkb.files import markdown
from graphkb.model.keys import fold

Section = tuple[int, int]  # its first line below the heading, counted from 0, and the line after its last


def named(text: str, heading: str) -> list[Section]:
    """List the sections under this heading, in any case and with or without its `#` signs."""
    headings, wanted = markdown.headings(text), fold(markdown.bare_heading(heading))
    lines = len(markdown.lines_of(text))
    return [
        (each.end, next((later.first for later in headings[at + 1 :] if later.level <= each.level), lines))
        for at, each in enumerate(headings)
        if fold(each.text) == wanted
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
    parts = (before, old if append else "", new)
    blocks = "\n\n".join(part.strip("\r\n") for part in parts if part.strip())
    return f"{blocks}\n\n{after}" if after else f"{blocks}\n"
