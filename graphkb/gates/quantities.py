"""Numbers, clock times and measures, spelt so that `one hour` and `60 minutes` are equal."""

import re
from typing import NamedTuple

from graphkb.text import dates


class Quantity(NamedTuple):
    kind: str
    value: str
    length: int  # how many tokens it took


_ORDER = "first second third fourth fifth sixth seventh eighth ninth tenth"
_TEENS = "thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ENGLISH = {
    **{word: number for number, word in enumerate(("zero", *dates.NUMBERS, *_TEENS.split()))},
    **{word: 10 * number for number, word in enumerate(_TENS.split(), 2)},
    "twice": 2,
    "once": 1,
}
_OTHERS = (
    "zwei drei vier funf sechs sieben acht neun zehn",
    "dos tres cuatro cinco seis siete ocho nueve diez",
    "deux trois quatre cinq six sept huit neuf dix",
    "due tre quattro cinque sei sette otto nove dieci",
    "два три четыре пять шесть семь восемь девять десять",
    "二 三 四 五 六 七 八 九 十",
)
_FOREIGN = _ENGLISH | {word: number for row in _OTHERS for number, word in enumerate(row.split(), 2)} | {"两": 2}
_SCALES = {"hundred": 100, "thousand": 1e3, "k": 1e3, "million": 1e6, "billion": 1e9}

_DAY = 86_400
_MEASURES: dict[str, dict[str, float]] = {
    "duration": {
        "ms millisecond": 0.001,
        "s sec second": 1,
        "min minute": 60,
        "h hr hour": 3600,
        "day night": _DAY,
        "week": 7 * _DAY,
        "fortnight": 14 * _DAY,
        "month": 30 * _DAY,
        "quarter": 90 * _DAY,
        "year yr": 360 * _DAY,
    },
    "size": {"byte": 1, "kb kilobyte": 1e3, "mb megabyte": 1e6, "gb gigabyte": 1e9, "tb terabyte": 1e12},
    "mass": {"mcg": 1e-6, "mg milligram": 0.001, "g gram": 1, "kg kilo kilogram": 1000, "lb": 453.6},
    "length": {"nm": 1e-9, "mm": 0.001, "cm": 0.01, "m metre meter": 1, "km kilometre kilometer": 1000, "mile": 1609},
    "volume": {"μl": 1e-6, "ml millilitre milliliter": 0.001, "l litre liter": 1},
    "share": {"% percent": 1},
}
_UNITS = {
    name + plural: (kind, size)
    for kind, units in _MEASURES.items()
    for names, size in units.items()
    for name in names.split()
    for plural in (("", "s") if len(name) > 1 else ("",))
}
_NAMED_UNITS = {"$": "$ usd dollar dollars", "€": "€ eur euro euros", "£": "£ gbp pound pounds"}
_CURRENCIES = {name: sign for sign, names in _NAMED_UNITS.items() for name in names.split()}
_PERIODS = {"hourly": "hour", "daily": "day", "nightly": "day", "weekly": "week", "fortnightly": "fortnight"}
_PERIODS |= {"monthly": "month", "quarterly": "quarter", "yearly": "year", "annually": "year", "annual": "year"}
_ORDINALS = {word: number for number, word in enumerate(_ORDER.split(), 1)}
_DAY_PARTS = ("morning", "afternoon", "evening")
_NAMED_TIMES = {"noon": "12:00", "midday": "12:00", "midnight": "0:00"}

_NUMBER = re.compile(r"([$€£])?v?(-?\d{1,15}(?:\.\d+)*)(?:st|nd|rd|th|-?([^\W\d]+|[%€]))?")
_CLOCK = re.compile(r"(\d{1,2})(?:[:.](\d\d))? ?(am|pm)\b|(\d{1,2}):(\d\d)(?![\d:])")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{2,4}")


def read(tokens: list[str], before: str, *, english: bool) -> Quantity | None:
    """The quantity that these lower-case tokens begin with. `before` is the token that precedes them."""
    first, recurring = tokens[0], before in ("every", "each", "per")
    if first in _PERIODS:
        return Quantity("period", f"{_UNITS[_PERIODS[first]][1]:.12g}", 1)
    if first in _NAMED_TIMES:
        return Quantity("clock", _NAMED_TIMES[first], 1)
    if (recurring or before in ("a", "an")) and _UNITS.get(first, ("",))[0] == "duration" and first != "second":
        return Quantity("period" if recurring else "duration", f"{_UNITS[first][1]:.12g}", 1)
    if first in _ORDINALS and not recurring:
        return Quantity("number", str(_ORDINALS[first]), 1)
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
    hour = int(found[4]) if found[4] else int(found[1]) % 12 + 12 * (found[3] == "pm")
    return Quantity("clock", f"{hour}:{found[2] or found[5] or '00'}", len(found[0].split()))


def _measured(digits: str, sign: str, rest: list[str]) -> tuple[str, str, int]:
    """The kind and value of a number, and how many of the tokens after it belong to it."""
    if digits.count(".") > 1:
        return "number", digits, 0
    amount, used = float(digits), 0
    if rest and rest[0] in _SCALES:
        amount, used = amount * _SCALES[rest[0]], 1
    unit = "".join(rest[used : used + 1])
    if sign or unit in _CURRENCIES:
        return "money", f"{amount:.12g}{sign or _CURRENCIES[unit]}", used + (unit in _CURRENCIES)
    if unit in _UNITS:
        kind, size = _UNITS[unit]
        return kind, f"{amount * size:.12g}", used + 1
    return "number", f"{amount:.12g}" if used else digits, used  # as written, since version 3.10 is not 3.1
