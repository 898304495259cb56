"""Exact phrases: whole words, next to each other and in order. Case and accents aside, nothing is forgiven."""

import re
from collections.abc import Iterable, Sequence

from graphkb.model.limits import normalized
from graphkb.text import words
from graphkb.text.bm25 import SATURATION

LENGTH_PENALTY = 0.75
SNIPPET_WORDS = 20

_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f])+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_RESPELT_SIGNS = re.compile("[+#'’,:]")
_RESPELT_PIECE = re.compile(r"[0-9]+|[a-z]|re|ve|ll")  # of `1,000`, `C#` or `we're`


def indexed_as(phrase: str) -> list[set[str]]:
    """List, for each word that the search index can find, longest first, the stems that it may have there.

    The index respells words by their neighbours: `notepad++` is one word to it, and `isn't` is `is not`.
    """
    spelt = {words.lower(word[:100]) for word in words.split(words.prepare(_RESPELT_SIGNS.sub(" ", phrase)))}
    return [
        set(map(words.stem, (word, f"{word}plusplus", word.removesuffix("n"))))
        for word in sorted(spelt, key=lambda word: (-len(word), word))
        if not _RESPELT_PIECE.fullmatch(word)
    ]


def rank(phrase: str, items: Iterable[Sequence[str]], *, prefix: bool = False) -> list[int]:
    """Return the places of the items that hold the phrase in one of their fields, best first by BM25."""
    sought = _spaced(phrase)
    if not sought.strip():
        return []
    found, longest = [], max(sought.split(), key=len)
    for at, fields in enumerate(items):
        if not any(longest in _folded(field) for field in fields):  # far quicker than cutting them into words
            continue
        spaced = "|".join(map(_spaced, fields))
        if count := spaced.count(sought.rstrip() if prefix else sought):
            found.append((at, count, spaced.count("  ") + 1))
    usual = sum(length for _, _, length in found) / max(len(found), 1)

    def score(count: int, length: int) -> float:
        return count / (count + SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * length / usual))

    return [at for at, _, _ in sorted(found, key=lambda each: -score(*each[1:]))]


def snippet(phrase: str, text: str) -> str:
    """Return some words around the phrase's first occurrence, with each occurrence in square brackets."""
    sought, spans = _spaced(phrase).split(), list(_WORD.finditer(text))
    if not spans:
        return text[:200]
    folded = [_folded(each[0]) for each in spans]
    starts = [at for at, word in enumerate(folded) if [word] == sought[:1] and folded[at : at + len(sought)] == sought]
    width = max(SNIPPET_WORDS, len(sought))
    first = max(min((starts[0] if starts else 0) - (width - len(sought)) // 2, len(spans) - width), 0)
    last = min(first + width, len(spans)) - 1
    pieces, done = ["..." if first else ""], spans[first].start() if first else 0
    for at in starts:
        if first <= at <= last - len(sought) + 1 and spans[at].start() >= done:
            start, end = spans[at].start(), spans[at + len(sought) - 1].end()
            pieces, done = [*pieces, text[done:start], f"[{text[start:end]}]"], end
    return "".join(pieces) + (text[done:] if last == len(spans) - 1 else text[done : spans[last].end()] + "...")


def _folded(text: str) -> str:
    if not text.isascii():
        text = normalized("NFC", _ACCENTS.sub("", normalized("NFD", text)))
    return text.lower()


def _spaced(text: str) -> str:
    """Give each word a space of its own on both sides, so that a repeated word is counted each time."""
    return " " + "  ".join(_WORD.findall(_folded(text))) + " "
