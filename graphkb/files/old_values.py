"""Times and row numbers as other programs' files hold them."""

from datetime import UTC, datetime
from typing import Any

from graphkb.errors import quote
from graphkb.model import times

_NUMBERS = range(10**17)  # an alias has 18 digits, and later rows count on from the highest


def iso_time(value: Any) -> int | None:
    """None if it is no ISO time. One without a zone is UTC."""
    try:
        given = datetime.fromisoformat(value)
        return times.from_datetime(given if given.tzinfo else given.replace(tzinfo=UTC))
    except (TypeError, ValueError, OverflowError):
        return None


def is_row_number(value: object) -> bool:
    return isinstance(value, int) and value in _NUMBERS


def row_number(value: Any) -> int:
    if not is_row_number(value):
        raise ValueError(f"its id {quote(value)} is not a whole number of up to 17 digits")
    return int(value)
