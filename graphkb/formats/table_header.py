"""Finds the row that names a table's columns.

A row is taken for a header only if something shows that it is one. Without its labels a table is still right; with a
row of data for labels, it says things such as "Rent: Salary".
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from graphkb.formats.column_names import COLUMN_NAMES

_SEARCHED = 40  # rows among which a header is sought
_COMPARED = 20  # rows below a header that show what its columns hold

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_KINDS = re.compile(
    r"(?P<missing>\W*|n/?a|nan|null|none|tb[acd]|unknown|pending)"
    rf"|(?P<date>(?:\d{{1,4}}[-/.] ?\d\d?[-/.] ?\d{{1,4}}|\d{{4}}-\d\d|\d\d?[-. ]+{_MONTH}|{_MONTH}[- ]\d+)"
    r"[-\d:,.+ tzapm]*)"
    r"|(?P<number>[-+−(]?(?:[$€£¥₹] ?)?[-−.]?\d[\d.,'’ ]*(?:e[-+]?\d+)?(?:[%$€£¥₹]|zł|kr)?[-)]?)"
    r"|(?P<address>[^\s@]+@[^\s@]+|https?://\S+)"
    r"|(?P<switch>true|false|yes|no)"
    r"|(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day)",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+")

Cells = Sequence[str]


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: list[str]


class Start(NamedTuple):
    at: int  # how many rows above are titles
    is_header: bool  # if not, the data begin here


class _Signs(NamedTuple):
    """How many of a row's cells show each thing."""

    labels: int  # words over a column of numbers, dates or the like
    names: int  # words that columns are often called
    values: int  # like those below

    @property
    def weight(self) -> int:
        """Positive for a header, negative for data, and zero if nothing tells."""
        if self.values and 4 * self.values >= self.labels:
            return -1
        return self.labels + self.names - self.values


def find(rows: Sequence[Row]) -> Start:
    """Finds where the table begins, below any titles and such lines as a bank's `Account,12345,EUR`."""
    start = _main_start(rows)
    if start.is_header and begins_another(rows, start.at):
        earlier = _main_start(rows[: start.at])
        if earlier.is_header and _signs(rows[: start.at], earlier.at).labels:
            return earlier
    return start


def begins_another(rows: Sequence[Row], at: int) -> bool:
    """Tells whether a row is the header of a further table, below a blank row and perhaps a title."""
    is_apart = _follows_gap(rows, at) or (_follows_gap(rows, at - 1) and _filled(rows[at - 1].cells) == 1)
    if not (is_apart and _filled(rows[at].cells) > 1 and _is_labels(rows[at].cells)):
        return False
    if at + 1 == len(rows) or _is_labels(rows[at + 1].cells):
        return False
    signs = _signs(rows, at)
    return bool(signs.labels) and signs.weight > 1


def _main_start(rows: Sequence[Row]) -> Start:
    first = _first_full(rows)
    width = _width(rows)
    signs = [_signs(rows, at) for at in range(min(len(rows), first + _SEARCHED))]
    later = [at for at in range(first + 1, len(signs)) if _overrules(rows, signs, first, at, width)]
    best = max([first, *later], key=lambda at: (signs[at].weight, _follows_gap(rows, at)))
    if signs[best].weight > 0 and (signs[best].labels or not _is_form(rows[best:])):
        rivals = [at for at in later if at != best and signs[at] == signs[best] and not _follows_gap(rows, best)]
        return Start(first, False) if rivals and signs[best].labels > 1 else Start(best, True)
    if first and _is_narrow_header(rows, first - 1, signs[first].weight):
        return Start(first - 1, True)
    if signs[first].weight == 0 and (len(rows) == first + 1 or _stands_out(rows[first:])):
        return Start(first, True)
    return Start(first, False)


def _first_full(rows: Sequence[Row]) -> int:
    """Skips titles, which fill one or two cells where the rows below use most of the columns."""
    filled = [_filled(cells) for _, cells in rows]
    usual = max(Counter(filled).items(), key=lambda each: each[::-1])[0]
    width = _width(rows)
    for at, (_, cells) in enumerate(rows):
        named = filled[at] + (not cells[0] and all(cells[1:]))  # an index column often has no name
        spans = len(cells) >= width and (named >= usual or named > max(2, usual // 2))
        if named >= min(width, 2) and (spans or named >= max(filled)):
            return at
    return 0


def _overrules(rows: Sequence[Row], signs: Sequence[_Signs], first: int, at: int, width: int) -> bool:
    """Tells whether a later row may be the header, rather than a row of data with words in place of its numbers."""
    cells, own = rows[at].cells, signs[at]
    if len(cells) < width or _filled(cells) < max(width - 1, 2) or own.values or at + 1 == len(rows):
        return False
    if max(map(len, cells)) < 4:  # units, below the header
        return False
    if signs[first].weight > 0 and not signs[first].labels and own.names <= signs[first].names:
        return False
    return own.weight > 1 or (own.labels > 0 and _follows_gap(rows, at))


def _is_narrow_header(rows: Sequence[Row], at: int, weight_below: int) -> bool:
    """Tells whether what looks like a title is a header that names too few columns."""
    cells = rows[at].cells
    if _filled(cells) < 2 or not _is_labels(cells):
        return False
    return any(map(_is_name, cells)) or (weight_below < 0 and not _follows_gap(rows, at + 1))


def _is_form(rows: Sequence[Row]) -> bool:
    """Tells whether the labels run down the first column, as in `Name,Ann` above `City,Oslo`."""
    named = sum(_is_name(cells[0]) for _, cells in rows)
    return 2 * named > len(rows) > 1 and len(rows[0].cells) > 1 and not any(map(_is_name, rows[0].cells[1:]))


def _stands_out(rows: Sequence[Row]) -> bool:
    """Tells whether a first row of words is written otherwise than the words below it."""
    header, body = rows[0].cells, [cells for _, cells in rows[1 : 1 + _COMPARED]]
    if not header[0] and all(header[1:]):
        return True
    for name, column in zip(header, _columns(body, len(header)), strict=True):
        if len(column) > 1 and name:
            cased = any(case(name) and not any(map(case, column)) for case in (str.islower, str.isupper))
            if cased or min(map(len, column)) > 2 * len(name) + 4 or 3 * len(set(column)) <= len(column):
                return True
    return False


def _signs(rows: Sequence[Row], at: int) -> _Signs:
    cells = rows[at].cells
    body = [other for _, other in rows[at + 1 : at + 1 + _COMPARED] if other != cells]
    labels = names = values = 0
    years = []
    for cell, column in zip(cells, _columns(body, len(cells)), strict=True):
        kind, usual = _kind(cell), _usual_kind(column)
        if kind == "missing":
            continue
        if _YEAR.fullmatch(cell):
            years.append(int(cell))
        elif kind == "number" or (kind and kind == usual) or (cell in column and not (usual or _is_name(cell))):
            values += 1
        else:
            labels += bool(usual)
            names += _is_name(cell) and not any(each.endswith(f" {cell.split()[-1]}") for each in column)
    # "2023,2024" names columns, but the 2000 of "Rent,2000" is an amount.
    steps = {later - earlier for earlier, later in pairwise(years)}
    if steps in ({1}, {-1}) or (len(years) > 2 and min(steps) > 0) or labels:
        return _Signs(labels + len(years), names, values)
    return _Signs(labels, names, values + len(years))


def _columns(body: Sequence[Cells], width: int) -> list[list[str]]:
    """Lists the values in each column."""
    return [[cells[at] for cells in body if at < len(cells) and _kind(cells[at]) != "missing"] for at in range(width)]


def _usual_kind(column: Cells) -> str:
    kind, count = next(iter(Counter(map(_kind, column)).most_common(1)), ("", 0))
    return kind if 2 * count > len(column) else ""


def _kind(cell: str) -> str:
    return _kind_of_short(cell) if len(cell) < 100 else ""


@lru_cache(maxsize=4096)
def _kind_of_short(cell: str) -> str:
    """Names what a cell holds. Plain words have no kind, and a code such as `INV-17` has its pattern for one."""
    if found := _KINDS.fullmatch(cell):
        return found.lastgroup or ""
    pattern, numbers = re.subn(r"\d+(?:[.,]\d+)*", "0", cell)
    return pattern if numbers else ""


def _is_name(cell: str) -> bool:
    """Tells whether a cell ends as a column's name often does, like `Unit price (EUR)` or `customerId`."""
    found = _WORD.findall(cell.partition("(")[0]) if len(cell) < 40 else []
    last = found[-1].casefold() if 0 < len(found) <= 3 else ""
    return (len(last) > 1 or len(cell) == 1) and (last in COLUMN_NAMES or last.removesuffix("s") in COLUMN_NAMES)


def _is_labels(cells: Cells) -> bool:
    return not any(_kind(cell) in ("number", "date", "address") for cell in cells)


def _follows_gap(rows: Sequence[Row], at: int) -> bool:
    return at > 0 and rows[at].number > rows[at - 1].number + 1


def _filled(cells: Cells) -> int:
    return sum(map(bool, cells))


def _width(rows: Sequence[Row]) -> int:
    return Counter(len(cells) for _, cells in reversed(rows)).most_common(1)[0][0]
