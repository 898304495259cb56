"""The numbers by which other programs' stores know their rows."""

from typing import Any

from graphkb.errors import quote

_NUMBERS = range(10**17)  # an alias has 18 digits, and later rows count on from the highest


def is_row_number(value: object) -> bool:
    return isinstance(value, int) and value in _NUMBERS


def row_number(value: Any) -> int:
    if not is_row_number(value):
        raise ValueError(f"its id {quote(value)} is not a whole number of up to 17 digits")
    return int(value)
