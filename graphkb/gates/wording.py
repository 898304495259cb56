"""Whether two texts are surely the same statement. A mistake here loses a fact, so no content word may differ."""

import re
import unicodedata

from graphkb.text import dates

LETTERS = r"[^\W\d_]+(?:['’-][^\W\d_]+)*"  # a word with no digit or sign in it

_SHORTENED = {"can't": "can not", "cannot": "can not", "won't": "will not", "i'm": "i am", "it's": "it is"}
_ENDINGS = {"n't": " not", "'re": " are", "'ve": " have", "'ll": " will"}
_CONTRACTION = re.compile(rf"\b(?:{'|'.join(_SHORTENED)})\b|(?<=[a-z])(?:{'|'.join(_ENDINGS)})\b", re.IGNORECASE)
_FINAL_STOP = re.compile(r"(?<=[^\W\d])[.!。！]+$|(?<=[\d)\]%])[.。]$")
_PLAIN_WORD = re.compile(rf"{LETTERS}[,;:.]?")
_VERBATIM = re.compile(r"`|\"|\n[ \t]|\t")  # code and quotations, where case and spacing are the content
_SECRET = re.compile(r"pass(?:word|phrase|code)|\b(?:token|secret|username|ssid|variable)\b", re.IGNORECASE)
_TIME_WORDS = "|".join((*dates.WEEKDAYS, *dates.NUMBERS, "minute|hour|day|night|week|month|year|morning|evening"))
_OPENING_TIME = re.compile(
    rf"(?P<time>(?:on|at|every|each)(?: (?:on|at|every|each|[\d:]+|(?:{_TIME_WORDS})s?))+),? (?P<clause>.+)",
    re.IGNORECASE,
)
_AMBIGUOUS = re.compile(
    r"[,;.?]|\b(?:not?|never|only|to|that|which|who|of|for|about|and|or|if|when|because|said|says|\w+ing)\b",
    re.IGNORECASE,
)


def same(old: str, new: str) -> bool:
    """Tell whether only spacing, contractions, a final stop, ordinary words' case or the place of a time differs."""
    old, new = (_FINAL_STOP.sub("", unicodedata.normalize("NFC", text).strip()) for text in (old, new))
    if _VERBATIM.search(old) or _VERBATIM.search(new):
        return old == new
    first, second = _words(old), _words(new)
    if _fronts_time(first, second) or _fronts_time(second, first):
        return True
    if len(first) != len(second):
        return False
    # A capital in one chosen place may be the correction. It is not, if a text is all in one case.
    careless = any(text.islower() or text.isupper() for text in (old, new)) and not _SECRET.search(old)
    for before, one, other in zip(["", *first], first, second, strict=False):
        is_unit = before[-1:].isdigit() and len(one.rstrip(",;:.")) <= 4  # mW and MW
        may_fold = careless if before else one[1:] == other[1:] or careless
        if one != other and not (
            may_fold and one.lower() == other.lower() and _PLAIN_WORD.fullmatch(one) and not is_unit
        ):
            return False
    return True


def _fronts_time(fronted: list[str], plain: list[str]) -> bool:
    """Tell whether one only opens with the time that ends the other, as "On Fridays we deploy" does.

    A clause that could attach the time elsewhere does not count.
    """
    found = _OPENING_TIME.fullmatch(" ".join(fronted))
    if not found or _AMBIGUOUS.search(found["clause"]):
        return False
    return _bare(" ".join(plain)) == f"{_bare(found['clause'])} {_bare(found['time'])}"


def _bare(phrase: str) -> str:
    """Drop the article or the capital that a phrase opens with."""
    return phrase[4:] if phrase.startswith(("The ", "the ")) else phrase[:1].lower() + phrase[1:]


def _words(text: str) -> list[str]:
    return _CONTRACTION.sub(lambda found: (_SHORTENED | _ENDINGS)[found[0].lower()], text.replace("’", "'")).split()
