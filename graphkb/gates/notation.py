"""What two texts write differently that their words do not show: signs, symbols, and case that carries meaning.

The other rules compare words in lower case and without punctuation, so to them `B+` is `B-` and `Mb` is `MB`.
"""

import re
import unicodedata
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from graphkb.gates import lexicon, wording
from graphkb.gates.claims import claim
from graphkb.text import dates, words
from graphkb.text.word_lists import WordLists

_EMPHASIS = re.compile(r"(?<!\S)(\*\*?)([^\W_][^*\n]*?(?<=[\w.]))\1(?![\w*])")
_BULLET = re.compile(r"^[ \t]*(?:[-*•>]|#{1,6}) (?!\d)", re.MULTILINE)
_DASH = re.compile(r"(?<=[^\W\d]{2}) [-–]+ (?=[^\W\d]{2})|—")
_QUOTED = re.compile(r"`+([^`]+)`+|(?<!\w)[\"“]([^\"“”]+)[\"”]|(?<!\w)['‘]([^'‘’]+)['’](?!\w)")
_PUNCTUATED = re.compile(r"(?:\((?![\d.,]+\)))?(.*?)(?:[,;:.!…、。，！]|(?<!\()\)(?<!\d\))|\?$)*", re.DOTALL)
_LONE_STOP = re.compile(r"(?<= )(?:[.,]+(?!\S)|[;:]$)")
_SIGN = re.compile(r"[-−–](?![^\W_])|(?<![^\W_])[-−–]|!=|!(?=\w)|\d ?[KkMGT]b(?:ps|it)?\b|[^\w\s\-–]")
_PUNCTUATION = frozenset(",.;:!…()'‘’\"“”„«»`/¿¡、。，！：；（）「」")
_WORD = re.compile(rf"{wording.LETTERS}|(?:[^\W\d_]\.)+[^\W\d_]")
_NUMBER = re.compile(rf".*\d|{'|'.join(dates.NUMBERS)}", re.IGNORECASE)
_DATA_UNIT = re.compile(r"[kmgtp]i?b(?:ps|it)?", re.IGNORECASE)
_KEY = re.compile(r"[b-df-hj-np-tv-x]", re.IGNORECASE)  # a letter that is no word, and so has its own case
_CAMEL = re.compile(r"[a-z]{2,}[A-Z]|[a-z]+[A-Z]+[a-z]+[A-Z]")
_INNER_CAPITAL = re.compile(r"[a-z][A-Z]")
_BEFORE_VALUE = lexicon.IS | {"called", "name", "to"}

_LISTS = WordLists(__file__)
_SPELT = {symbol: pattern for pattern, symbol in _LISTS.pairs("spelt symbols")}
_CASE_SENSITIVE = re.compile(rf"\b(?:{_LISTS.pattern('case sensitive')})\b", re.IGNORECASE)
_OTHER_WITH_CAPITAL = _LISTS.words("other with capital") | words.STOP_WORDS
_RIVALS = [[side.split() for side in line.split("|")] for line in _LISTS.lines["rivals"]]


class _Term(NamedTuple):
    written: str
    before: str  # the term that it follows
    is_quoted: bool
    opens: bool  # a sentence


def contrast(old: str, new: str) -> tuple[str, str] | None:
    """Find the first thing that the two write differently in a way that may matter. Either side of it may be empty."""
    first, second = _terms(old), _terms(new)
    ours, theirs = _by_letters(first), _by_letters(second)
    for letters, some in ours.items():
        for one, other in zip(some, theirs.get(letters, ()), strict=False):
            if letters and one.written != other.written and _matters(one, other, old, new):
                return one.written, other.written
    if _lone_stops(old, first) != _lone_stops(new, second):
        return "", ""
    if _signs(first, new) != _signs(second, old) or _has_rivals(first, second):
        return "", ""
    return None


def _terms(text: str) -> list[_Term]:
    """Split a text at its spaces, and take off the punctuation and emphasis of the sentence."""
    text = _BULLET.sub("", _EMPHASIS.sub(r"\2", unicodedata.normalize("NFC", text)))
    found, before, opens = [], "", True
    for at, part in enumerate(_QUOTED.split(text)):
        is_quoted = at % 4 > 0  # the pattern has three groups
        for chunk in (part or "").split() if is_quoted else _DASH.sub(", ", part).split():
            bare = _PUNCTUATED.fullmatch(chunk)
            written = chunk if is_quoted or not (bare and bare[1]) else bare[1]
            found.append(_Term(written, before, is_quoted, opens))
            before, opens = written, chunk.endswith((".", "!", "?", ":"))
    return [*found, _Term("?", before, False, False)] if text.rstrip().endswith("?") else found


def _by_letters(terms: list[_Term]) -> dict[str, list[_Term]]:
    found = defaultdict(list)
    for term in terms:
        found["".join(filter(str.isalnum, unicodedata.normalize("NFKD", term.written).casefold()))].append(term)
    return found


def _matters(one: _Term, other: _Term, old: str, new: str) -> bool:
    """Tell whether two spellings of the same letters and digits may mean two things."""
    spellings = (one.written, other.written)
    if not all(map(_WORD.fullmatch, spellings)):
        return _plain_number(one.written) != _plain_number(other.written)
    if one.is_quoted and other.is_quoted:
        return True
    first, second = ("".join(filter(str.isalpha, each)) for each in spellings)
    if first.lower() != second.lower():  # an accent, which only English can do without
        return not (claim(old).english and claim(new).english) or not (first.isascii() or second.isascii())
    opens = (one.opens or other.opens) and not _KEY.fullmatch(first)
    if first == second or (opens and first[1:] == second[1:]):
        return False
    return _case_matters(first, second, one.before, old, new)


def _case_matters(first: str, second: str, before: str, old: str, new: str) -> bool:
    word = first.lower()
    if _NUMBER.fullmatch(before) and len(word) <= 3:
        return word not in ("am", "pm")
    if _DATA_UNIT.fullmatch(word) or _CASE_SENSITIVE.search(old) or any(map(_CAMEL.match, (first, second))):
        return True
    is_value = before.lower() in _BEFORE_VALUE or f"{before}: " in old
    if is_value and any(map(_INNER_CAPITAL.search, (first, second))):
        return True  # a name that somebody chose, such as HomeNet
    if old.isupper() or new.isupper() or old.istitle() or new.istitle():
        return len(word) == 1 and word not in "ai"
    if len(word) == 1:
        return word != "i"
    is_careless = (old.islower() or new.islower()) and old[0].islower() != new[0].islower()
    return not is_careless and (len(word) == 2 or word in _OTHER_WITH_CAPITAL)


def _plain_number(written: str) -> str:
    """Even out `1,200` and `1200`, `9AM` and `9am`, and `5%` and `5`, whose sign is counted apart."""
    written = re.sub(r"(?<=\d),(?=\d{3}(?!\d))|(?<=\d)-(?=[a-z]{3})|^[$€£~]|[%€°+]$", "", written.replace("’", "'"))
    return written.lower() if re.fullmatch(r"[\d:.]+[AaPp][Mm]", written) else written


def _signs(terms: list[_Term], other: str) -> list[str]:
    """List a text's symbols in order, but for those that the other text has in words."""
    found = _SIGN.findall(" ".join(term.written for term in terms))
    signs = ["bits" if "b" in sign else sign.translate({0x2212: "-", 0x2013: "-"}) for sign in found]
    kept = (sign for sign in signs if sign not in _PUNCTUATION and unicodedata.category(sign[0])[0] != "M")
    return [
        sign
        for sign in kept
        if sign in other or sign not in _SPELT or not re.search(rf"\b(?:{_SPELT[sign]})\b", other, re.IGNORECASE)
    ]


def _lone_stops(text: str, terms: list[_Term]) -> list[str]:
    """List the punctuation that is spoken of, as in `git add .` or "split on ';'"."""
    quoted = [term.written for term in terms if term.is_quoted and set(term.written) <= _PUNCTUATION]
    return quoted + _LONE_STOP.findall(text)


def _has_rivals(first: list[_Term], second: list[_Term]) -> bool:
    """Tell whether one has "over 18" where the other has "under 18", or the like."""
    ours, theirs = (set(pairwise([*(term.written.lower() for term in terms), ""])) for terms in (first, second))
    return any(
        following == next_word and _are_rivals(word, rival)
        for word, following in ours - theirs
        for rival, next_word in theirs - ours
    )


def _are_rivals(word: str, other: str) -> bool:
    places = ([{at for at, side in enumerate(sides) if each in side} for each in (word, other)] for sides in _RIVALS)
    return any(one and two and one != two for one, two in places)
