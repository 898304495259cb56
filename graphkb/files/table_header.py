"""Finds the rows that name a table's columns.

A row is taken for a header only on strong evidence. Without its labels a table is still right; with a
row of data for labels, it says things such as "Rent: Salary".
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from graphkb.text.word_lists import WordLists

_SEARCHED = 40  # rows among which a header is sought; further down, it must follow a blank row
_COMPARED = 20  # rows below a header that show what its columns hold

_LISTS = WordLists(__file__)
_KINDS = re.compile(_LISTS.pattern("kinds").replace("MONTH", _LISTS.pattern("month")), re.IGNORECASE)
_YEAR = re.compile(r"(?:19|20)\d\d")
_FIGURE = re.compile(r"^\W*\d|(?<!\d)(?!(?:19|20)\d\d(?!\d))\d{3}")  # as in `5 kg` or `PT50 0002`, but not `Q1 2024`
_NAMES = _LISTS.words("column names")
_FIRST_COLUMNS = ("name", "id", "title", "item", "product")
_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+")

Cells = Sequence[str]


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: list[str]


class _Signs(NamedTuple):
    """How many of a row's cells show each thing."""

    labels: int  # words over a column of numbers, dates or the like
    names: int  # words that columns are often called
    values: int  # like those below


def find(rows: Sequence[Row]) -> list[int]:
    """List the places of the headers. There may be none, or one for each of several tables."""
    first = next((at for at, row in enumerate(rows) if any(row.cells[1:])), 0)
    found = [first] if first + 1 < len(rows) and _is_header(rows, first) else []
    for at in range(first + 1, len(rows) - 1):
        is_near = at < first + _SEARCHED
        if not (is_near or (_is_apart(rows, at) and not _is_words(rows[at + 1].cells))):
            continue
        if _filled(rows[at].cells) < 2 or not _is_words(rows[at].cells) or not _is_header(rows, at):
            continue
        if found[-1:] == [at - 1]:
            found[-1:] = _better_of_two(rows, at - 1, at)
        elif _begins_table(rows, at, is_first=not found):
            if found == [first] and not any(map(_is_name, rows[first].cells[1:])):
                found.clear()  # details such as `Bank,Chase`, above the table
            found.append(at)
    return found


def strangers(body: Sequence[Row]) -> set[int]:
    """Give the numbers of the rows that a header does not reach: words alone, set apart below rows with figures."""
    if not body or _is_words(body[0].cells):
        return set()
    starts = [at for at in range(len(body)) if _follows_gap(body, at)]
    runs = (body[first:end] for first, end in pairwise([*starts, len(body)]))
    return {row.number for run in runs if len(run) > 1 and all(_is_words(row.cells) for row in run) for row in run}


def _is_header(rows: Sequence[Row], at: int) -> bool:
    """Tell whether a row reads as the header of those below it, whatever stands above."""
    cells, body = rows[at].cells, _body(rows, at)
    if _is_all_names(cells):
        return True
    labels, names, values = _signs(rows, at)
    if (values and 4 * values >= labels) or _is_form(cells, body):
        return False
    if names > 1:
        return bool(labels) or 3 * names >= _filled(cells)
    if any(cells[max(map(len, body), default=0) :]):
        return False
    if len(cells) > 2 and cells[0].lower() in _FIRST_COLUMNS:
        return True
    if labels:
        # `Bird,Wingspan` is written in one style, and `Rent,ask the landlord` is not.
        is_even = len({cell[0].islower() for cell in cells if cell}) == 1
        if is_even:
            return bool(names) or labels * len(body) > 1
        return any(map(_is_name, cells[1:])) or (labels > 1 and bool(names))
    is_lower = all(map(str.islower, cells)) and all(cell[:1].isupper() for other in body for cell in other)
    return is_lower and len(cells) > 1 and len(body) > 1


def _better_of_two(rows: Sequence[Row], upper: int, lower: int) -> list[int]:
    """Choose between two rows in succession that each read as a header. If nothing tells them apart, neither is."""
    above, below = _signs(rows, upper).names, _signs(rows, lower).names
    if _is_all_names(rows[upper].cells) or above > below:
        return [upper]
    if not (rows[lower].cells[0] or _is_apart(rows, lower)):  # it divides the columns of the upper one
        return [upper]
    return [lower] if below or _is_apart(rows, lower) else []


def _begins_table(rows: Sequence[Row], at: int, *, is_first: bool) -> bool:
    """Tell a header below other rows from a row of data that has words in place of its numbers."""
    cells, signs = rows[at].cells, _signs(rows, at)
    if is_first and not _is_apart(rows, at) and _is_rival(rows[at - 1].cells, cells):
        return False
    if _is_all_names(cells) and (is_first or _is_apart(rows, at) or (signs.labels and max(map(len, cells)) > 1)):
        return True
    if signs.names > 1 and signs.labels and (is_first or _is_apart(rows, at)):
        return True
    above, body = rows[at - 1].cells, _body(rows, at)
    kinds = map(_usual_kind, _columns(body, len(above)))
    continues = len(above) == len(cells) and all(
        _kind(cell) in (kind, "missing") for cell, kind in zip(above, kinds, strict=True) if kind
    )
    if _is_apart(rows, at):
        return not continues or (bool(signs.names) and signs.labels > 1)
    return not continues and signs.labels + signs.names > 1 and (is_first or signs.names > 1)


def _is_rival(above: Cells, cells: Cells) -> bool:
    """Tell whether the row above may as well be the header, as `door,code` may above `side,a`."""
    return _filled(above) == _filled(cells) and not _kind(above[0]) and any(map(_is_name, above[1:]))


def _is_form(cells: Cells, body: Sequence[Cells]) -> bool:
    """Tell whether the labels run down the first column, as in `Name,Ann` above `City,Oslo`."""
    named = sum(_is_name(other[0]) for other in body)
    is_named = named > 0 and 2 * (named + _is_name(cells[0])) > len(body)
    return is_named and len(cells) == 2 and not _is_name(cells[1])


def _signs(rows: Sequence[Row], at: int) -> _Signs:
    cells = rows[at].cells
    labels = names = values = dates = 0
    years = []
    for place, (cell, column) in enumerate(zip(cells, _columns(_body(rows, at), len(cells)), strict=True)):
        kind, usual = _kind(cell), _usual_kind(column)
        if _YEAR.fullmatch(cell):
            years.append(int(cell))
        elif kind == "number" or (kind and kind == usual) or (cell in column and not (usual or _is_name(cell))):
            values += 1
        elif kind == "date":
            dates += bool(usual)
        elif kind not in ("missing", "switch", "address") and not _FIGURE.search(cell):
            labels += bool(usual)
            # `Manager` names no column that holds `Director` too.
            names += _is_name(cell) and not (place and 2 * sum(map(_is_name, column)) >= len(column) > 0)
    if dates > 1:
        labels += dates
    # "2023,2024" names columns, but the 2000 of "Rent,2000" is an amount.
    steps = {later - earlier for earlier, later in pairwise(years)}
    if steps in ({1}, {-1}) or (len(years) > 2 and min(steps) > 0) or labels:
        return _Signs(labels + len(years), names, values)
    return _Signs(labels, names, values + len(years))


def _body(rows: Sequence[Row], at: int) -> list[Cells]:
    """Give the first rows below one, up to any that may begin another table."""
    body: list[Cells] = []
    for below in range(at + 1, min(len(rows), at + 1 + _COMPARED)):
        cells = rows[below].cells
        if cells == rows[at].cells:
            continue
        if body and _is_words(cells) and (_follows_gap(rows, below) or sum(map(_is_name, cells)) > 1):
            break
        body.append(cells)
    return body


def _columns(body: Sequence[Cells], width: int) -> list[list[str]]:
    """List the values in each column."""
    return [[cells[at] for cells in body if at < len(cells) and _kind(cells[at]) != "missing"] for at in range(width)]


def _usual_kind(column: Cells) -> str:
    """Name the kind that nearly all of a column has. Its first cell may be a unit."""
    kinds = list(map(_kind, column))
    if len(kinds) > 2 and not kinds[0]:
        del kinds[0]
    kind, count = next(iter(Counter(kinds).most_common(1)), ("", 0))
    return kind if 4 * count >= 3 * len(kinds) else ""


def _kind(cell: str) -> str:
    return _kind_of_short(cell) if len(cell) < 100 else ""


@lru_cache(maxsize=4096)
def _kind_of_short(cell: str) -> str:
    """Name what a cell holds. Plain words have no kind, and a code such as `INV-17` has its pattern for one."""
    if found := _KINDS.fullmatch(cell):
        return found.lastgroup or ""
    pattern, numbers = re.subn(r"(?:^[-+−])?\d+(?:[.,]\d+)*", "0", cell)
    return pattern if numbers else ""


def _is_name(cell: str) -> bool:
    """Tell whether a cell ends as a column's name often does, like `Unit price (EUR)` or `customerId`."""
    found = _WORD.findall(cell.partition("(")[0]) if len(cell) < 40 else []
    last = found[-1].casefold() if 0 < len(found) <= 3 else ""
    return (len(last) > 1 or len(cell) == 1) and (last in _NAMES or last.removesuffix("s") in _NAMES)


def _is_all_names(cells: Cells) -> bool:
    """Tell whether every cell is a column's name and no more, unlike `Tom Price`. An index column may have none."""
    named = cells if cells[0] else cells[1:]
    while len(named) > 2 and not named[-1]:
        named = named[:-1]
    return all(cell.isalpha() and _is_name(cell) for cell in named)


def _is_words(cells: Cells) -> bool:
    return not any(_kind(cell) in ("number", "date", "address") for cell in cells)


def _is_apart(rows: Sequence[Row], at: int) -> bool:
    """Tell whether a row stands below a blank row, and perhaps a title."""
    return _follows_gap(rows, at) or (_follows_gap(rows, at - 1) and _filled(rows[at - 1].cells) == 1)


def _follows_gap(rows: Sequence[Row], at: int) -> bool:
    return at > 0 and rows[at].number > rows[at - 1].number + 1


def _filled(cells: Cells) -> int:
    return sum(map(bool, cells))
