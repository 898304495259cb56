"""Cuts a text into passages that know their lines, and a passage down to the lines that matter."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from graphkb.model.rows import clip
from graphkb.text import words

PASSAGE_CHARACTERS = 1000
SEPARATE_ROWS = 20_000  # a longer table is indexed several rows at a time

_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")
_HEADING_LINE = re.compile(r"^ {0,3}(#{1,6})\s", re.MULTILINE)
_UNDERLINE = re.compile(r"(={3,}|-{3,}|~{4,}|\^{3,})\s*")
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")


class Passage(NamedTuple):
    first_line: int
    text: str
    place: int = 0  # the page, or the first row
    headings: tuple[str, ...] = ()

    @property
    def last_line(self) -> int:
        return self.first_line + self.text.count("\n")


def split(text: str, *, front_lines: int = 0, markdown: bool = True) -> list[Passage]:
    """Cut a text into passages. One ends at a heading, or at the paragraph that would make it too long."""
    lines = text.split("\n")
    headings = dict(_headings(lines, front_lines, markdown))
    passages: list[Passage] = []
    trail: dict[int, str] = {}
    start = size = paragraph = 0
    has_body = False

    def close(end: int) -> None:
        nonlocal start
        used = [number for number in range(start, end) if lines[number].strip()]
        if used:
            body = "\n".join(lines[used[0] : used[-1] + 1])
            passages.extend(Passage(used[0] + 1, piece, headings=tuple(trail.values())) for piece in _pieces(body))
        start = end

    for number, line in enumerate(lines):
        if number in headings:
            if has_body:  # a bare heading or front matter stays with what follows
                close(number)
                size, has_body = 0, False
            level, title = headings[number]
            trail = {above: text for above, text in trail.items() if above < level} | {level: title}
        elif size + len(line) > PASSAGE_CHARACTERS:
            close(paragraph if paragraph > start + 2 else number)
            size = sum(len(kept) + 1 for kept in lines[start:number])
            if size + len(line) > PASSAGE_CHARACTERS:
                close(number)
                size = 0
        size += len(line) + 1
        if not line.strip():
            paragraph = number
        elif number >= front_lines and number not in headings and not _UNDERLINE.fullmatch(line):
            has_body = True
    close(len(lines))
    return passages


def split_placed(text: str, places: Sequence[int], *, rows: bool) -> list[Passage]:
    """Cut as `split` does, but never across a page or a gap between rows. `places` is as in `Node.places`."""
    lines, starts = text.split("\n"), list(zip(places[::2], places[1::2], strict=True))
    if rows and len(starts) > SEPARATE_ROWS:
        starts = starts[:1] + [this for before, this in pairwise(starts) if this[1] != before[1] + 1]
    passages = []
    for (start, place), (end, _) in pairwise([*starts, (len(lines) + 1, 0)]):
        for each in split("\n".join(lines[start - 1 : end - 1]), markdown=False):
            offset = each.first_line - 1
            passages.append(each._replace(first_line=start + offset, place=place + offset if rows else place))
    return passages


def _headings(lines: list[str], front_lines: int, markdown: bool) -> Iterator[tuple[int, tuple[int, str]]]:
    fence = ""
    for number in range(front_lines, len(lines)):
        line = lines[number]
        if len(line) > PASSAGE_CHARACTERS // 4:
            continue
        if fence:
            fence = "" if line.strip().startswith(fence) else fence
        elif markdown and (opened := _FENCE.match(line)):
            fence = opened[1]
        elif markdown and (heading := _HEADING.match(line)):
            yield number, (len(heading[1]), heading[2].strip().removesuffix(" " + heading[1]))
        elif number > front_lines and _UNDERLINE.fullmatch(line):
            title = lines[number - 1].strip()
            if 0 < len(title) < PASSAGE_CHARACTERS // 4 and not _HEADING.match(title):
                yield number - 1, (1 if line[0] == "=" else 2, title)


def _pieces(body: str) -> list[str]:
    """Cut a line that is longer than a passage. The cuts fall between words, so that each can be found."""
    if len(body) <= PASSAGE_CHARACTERS or "\n" in body:
        return [body]
    pieces, start = [], 0
    while start < len(body):
        end = start + PASSAGE_CHARACTERS
        space = body.rfind(" ", start + PASSAGE_CHARACTERS // 2, end) if end < len(body) else -1
        pieces.append(body[start : space if space > 0 else end])
        start = space + 1 if space > 0 else end
    return pieces


def excerpt(passage: Passage, weights: Mapping[str, float], width: int) -> Passage:
    """Return the run of lines, at most `width` characters long, that holds most of the weighted phrases."""
    if len(passage.text) <= width:
        return passage
    lines = passage.text.split("\n")
    first, last = _best_run(lines, weights, width)
    text = "\n".join(lines[first : last + 1]).rstrip()
    if len(text) > width:
        pieces = textwrap.wrap(text, max(width // 3, 10))
        start, end = _best_run(pieces, weights, width - 2)
        text = ("…" if start else "") + " ".join(pieces[start : end + 1]) + ("…" if end + 1 < len(pieces) else "")
    return passage._replace(first_line=passage.first_line + first, text=clip(text, width))


def with_subsections(passage: Passage, text: str, width: int) -> Passage:
    """Lengthen a short passage by what its heading has under it, as that is what the heading stands for."""
    levels = [len(each[1]) for each in _HEADING_LINE.finditer(passage.text)]
    if len(passage.text) > width // 3 or not levels:
        return passage
    whole = passage.text
    for line in text.split("\n", passage.last_line + width)[passage.last_line :]:
        heading = _HEADING.match(line)
        if (heading and len(heading[1]) <= levels[-1]) or len(whole) + len(line) >= width:
            break
        whole += "\n" + line
    return passage._replace(text=whole.rstrip())


def _best_run(pieces: list[str], weights: Mapping[str, float], width: int) -> tuple[int, int]:
    spaced = [f" {' '.join(words.tokens(piece))} " for piece in pieces]
    held = [{phrase for phrase in weights if f" {phrase} " in tokens} for tokens in spaced]
    best, best_score = (0, 0), 0.0
    for first in range(len(pieces)):
        if not held[first]:
            continue
        last = _run_end(pieces, first, width)
        score = sum(weights[phrase] for phrase in set().union(*held[first : last + 1]))
        if score > best_score + 1e-9:
            best, best_score = (first, last), score
    return best if best_score else (0, _run_end(pieces, 0, width))


def _run_end(pieces: list[str], first: int, width: int) -> int:
    last, size = first, len(pieces[first])
    while last + 1 < len(pieces) and (size := size + len(pieces[last + 1]) + 1) <= width:
        last += 1
    return last
