"""Finds the code in a Markdown text that has too much markup for the parser, in one quick pass over its lines.

It does not follow the nesting of lists and quotations, and so misses code that is only indented inside those.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# The parser spends some ten microseconds on each mark. Ordinary pages have about one in fifteen characters.
MOST_MARKS = 20_000
CHARACTERS_PER_MARK = 12

_MARKS = (*"\n[]<>`*_&\\$", "- ", "+ ", "1. ", "1) ")
_FENCE = re.compile(r"(?:[ \t>]|[-*+] |\d{1,9}[.)] )*+(?P<fence>`{3,}+(?![^`]*`)|~{3,})")
_ITEM = re.compile(r" {0,3}(?:[-*+]|\d{1,9}[.)])\s")
_HTML = re.compile(r" {0,3}<(?:!--|/?(?:div|table|details|p|pre|script|style|h[1-6])[\s>])", re.IGNORECASE)


class Block(NamedTuple):
    type: str  # as the parser names it
    first: int
    end: int  # the line after its last
    unclosed: str = ""  # the fence that would close it


def is_dense(text: str) -> bool:
    if len(text) <= MOST_MARKS:
        return False
    marks = sum(map(text.count, _MARKS)) + text.count("\r") - text.count("\r\n")
    return marks > max(MOST_MARKS, len(text) // CHARACTERS_PER_MARK)


def blocks(lines: Sequence[str]) -> Iterator[Block]:
    """Yield the blocks of code and of HTML."""
    at, in_list, may_indent = 0, False, True
    while at < len(lines):
        line, end = lines[at], at + 1
        rest = range(end, len(lines))
        if not line.strip():
            may_indent = True
        elif may_indent and not in_list and line.startswith(("    ", "\t")):
            yield Block("code_block", at, end)
        elif opened := _FENCE.match(line):
            fence = opened["fence"]
            closing = next((each for each in rest if _closes(lines[each], fence)), None)
            end = len(lines) if closing is None else closing + 1
            yield Block("fence", at, end, fence if closing is None else "")
        elif _HTML.match(line):
            if "<!--" in line[:7]:
                end = next((each + 1 for each in range(at, len(lines)) if "-->" in lines[each]), len(lines))
            else:
                end = next((each for each in rest if not lines[each].strip()), len(lines))
            yield Block("html_block", at, end)
        else:
            in_list = _ITEM.match(line) is not None or (in_list and (line[0].isspace() or not may_indent))
            may_indent = False
        at = end


def _closes(line: str, fence: str) -> bool:
    bare = line.lstrip(" \t>").rstrip()
    return bare.startswith(fence) and not bare.strip(fence[0])
