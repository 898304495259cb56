"""Numbers, clock times and measures, spelt so that `one hour` and `60 minutes` are equal."""

import re
from typing import NamedTuple

from graphkb.text.word_lists import WordLists


class Quantity(NamedTuple):
    kind: str
    value: str
    length: int  # how many tokens it took


_LISTS = WordLists(__file__)
_ENGLISH = {word: int(number) for word, number in _LISTS.meanings("numbers").items()}
_FOREIGN = _ENGLISH | {word: int(number) for word, number in _LISTS.meanings("foreign numbers").items()}
_ORDINALS = _LISTS.meanings("ordinals")
_SCALES = _LISTS.meanings("scales")
_CURRENCIES = _LISTS.meanings("currencies")
_NAMED_TIMES = _LISTS.meanings("times of day")
_PERIODS = _LISTS.meanings("periods")
_UNITS = {
    name + plural: (kind, float(size))
    for kind in ("duration", "size", "mass", "length", "volume", "share")
    for name, size in _LISTS.meanings(kind).items()
    for plural in (("", "s") if len(name) > 1 else ("",))
}
_DAY_PARTS = ("morning", "afternoon", "evening")

_NUMBER = re.compile(r"([$€£])?v?(-?\d{1,15}(?:\.\d+)*)(?:st|nd|rd|th|-?([^\W\d]+|[%€]))?")
_CLOCK = re.compile(r"(\d{1,2})(?:[:.](\d\d))? ?(am|pm)\b|(\d{1,2}):(\d\d)(?![\d:])")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{2,4}")


def read(tokens: list[str], before: str, *, english: bool) -> Quantity | None:
    """Read the quantity that these lower-case tokens begin with. `before` is the token that precedes them."""
    first, recurring = tokens[0], before in ("every", "each", "per")
    if first in _PERIODS:
        return Quantity("period", f"{_UNITS[_PERIODS[first]][1]:.12g}", 1)
    if first in _NAMED_TIMES:
        return Quantity("clock", _NAMED_TIMES[first], 1)
    if (recurring or before in ("a", "an")) and _UNITS.get(first, ("",))[0] == "duration" and first != "second":
        return Quantity("period" if recurring else "duration", f"{_UNITS[first][1]:.12g}", 1)
    if first in _ORDINALS and not recurring:
        return Quantity("number", _ORDINALS[first], 1)
    if first.removesuffix("s") in _DAY_PARTS or (first == "night" and before == "at"):
        return Quantity("daypart", first.removesuffix("s"), 1)
    if _DATE.fullmatch(first):
        return Quantity("date", first, 1)
    names = _ENGLISH if english else _FOREIGN
    sign, unit, length = "", "", 1
    if first in names:
        number = names[first]
        if number >= 20 and 0 < names.get("".join(tokens[1:2]), 0) < 10:
            number, length = number + names[tokens[1]], 2
        digits = str(number)
    elif not any(map(str.isdigit, first[:2])):
        return None
    elif (found := _NUMBER.fullmatch(first)) and found[3] not in ("am", "pm"):
        sign, digits, unit = found[1] or "", found[2], found[3] or ""
    else:
        digits = ""
    if clock := _CLOCK.match(" ".join([digits or first, *(tokens[1:2] if english and not unit else ())])):
        return _clock(clock)
    if not digits:
        return None
    rest = [unit, *tokens[length:]] if unit else tokens[length:]
    kind, value, used = _measured(digits, sign, rest)
    if unit and not used:
        return Quantity("number", digits + unit, length)
    if kind == "number" and before == "at" and digits.isdigit() and int(digits) <= 24:
        return Quantity("clock", f"{int(digits)}:00", length)
    return Quantity("period" if recurring and kind == "duration" else kind, value, length + used - bool(unit))


def _clock(found: re.Match[str]) -> Quantity:
    hour = int(found[4]) if found[4] else int(found[1]) % 12 + (12 if found[3] == "pm" else 0)
    return Quantity("clock", f"{hour}:{found[2] or found[5] or '00'}", len(found[0].split()))


def _measured(digits: str, sign: str, rest: list[str]) -> tuple[str, str, int]:
    """Return the kind and value of a number, and how many of the tokens after it belong to it."""
    if digits.count(".") > 1:
        return "number", digits, 0
    amount, used = float(digits), 0
    if rest and rest[0] in _SCALES:
        amount, used = amount * int(_SCALES[rest[0]]), 1
    unit = "".join(rest[used : used + 1])
    if sign or unit in _CURRENCIES:
        return "money", f"{amount:.12g}{sign or _CURRENCIES[unit]}", used + (unit in _CURRENCIES)
    if unit in _UNITS:
        kind, size = _UNITS[unit]
        return kind, f"{amount * size:.12g}", used + 1
    return "number", f"{amount:.12g}" if used else digits, used  # as written, since version 3.10 is not 3.1
