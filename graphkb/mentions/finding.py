"""Finds the names of known things in prose. A false find wastes a person's time, so doubtful ones are passed over."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from graphkb.model import ids
from graphkb.text import words

MOST_WORDS = 8

_PLAIN_WORD = re.compile("[a-z0-9]+")
_GAP = re.compile(r"[\s_-]+")
# A name that is joined to more by one of these is part of a longer name, a path or an address.
_JOINED_BEFORE = re.compile(r"(?:[A-Za-z0-9][-_./:@]|[/\\#@$])\Z")
_JOINED_AFTER = re.compile(r"[-_./:@\\][A-Za-z0-9]|[/+#]")


class Name(NamedTuple):
    node: str
    text: str
    is_title: bool  # of a page, which unlike an entity's name is often an everyday word


class Mention(NamedTuple):
    node: str
    start: int
    end: int


class Finder:
    def __init__(self, names: Mapping[str, str], prose: Iterable[str]) -> None:
        """Index `names`, given by node. `prose` shows the everyday words: those that it mostly writes in lower case."""
        self._by_words: defaultdict[tuple[str, ...], list[Name]] = defaultdict(list)
        seen = Counter(word for text in prose for word in words.WORD.findall(text))
        written = set(_PLAIN_WORD.findall(" ".join(seen).casefold()))
        for node, text in names.items():
            # Among many names, nearly all have a word that the prose lacks, and this is the quickest way to tell.
            if not written.issuperset(_PLAIN_WORD.findall(text[:200].casefold())):
                continue
            name, parts = Name(node, text, ids.kind_of(node) != "entity"), words.WORD.findall(text[:200])
            if 0 < len(parts) <= MOST_WORDS and _is_distinctive(name, parts, seen):
                self._by_words[tuple(part.casefold() for part in parts)].append(name)
        self._starts = {key[:length] for key in self._by_words for length in range(1, len(key) + 1)}

    def find(self, text: str) -> Iterator[Mention]:
        """Yield the mentions. Where names overlap the longest wins, and one that several things share means none."""
        spans = list(words.WORD.finditer(text))
        folded, done = [span[0].casefold() for span in spans], 0
        for first in range(len(spans)):
            end = first
            while first >= done and end < len(spans) and tuple(folded[first : end + 1]) in self._starts:
                end += 1
            for last in reversed(range(first, end)):
                named = self._by_words.get(tuple(folded[first : last + 1]), ())
                start, stop = spans[first].start(), spans[last].end()
                if found := [each for name in named if (each := _at(text, name, start, stop))]:
                    done = last + 1
                    if len({each.node for each in found}) == 1:
                        yield found[0]
                    break


def _is_distinctive(name: Name, parts: list[str], seen: Counter[str]) -> bool:
    if all(part.casefold() in words.STOP_WORDS or part.isdigit() for part in parts):
        return False
    word = name.text
    if not word.isalpha() or len(parts) > 1:
        return len(word) > 1
    if name.is_title and (word.islower() or word.casefold() in ("index", "readme", "home", "untitled")):
        return False
    shortest = 2 if word.isupper() else 3
    return len(word) >= shortest and (word.islower() or seen[word.lower()] <= seen[word])


def _at(text: str, name: Name, start: int, end: int) -> Mention | None:
    """Return the mention, if the name is written here and stands by itself.

    One word must be written exactly, as must a title like `npm-team`. Other names may differ in case and spacing.
    """
    spans = list(words.WORD.finditer(name.text))
    start, end = max(start - spans[0].start(), 0), end + len(name.text) - spans[-1].end()
    written = text[start:end]
    exact = len(spans) == 1 or (name.is_title and name.text.islower() and " " not in name.text)
    same = written == name.text if exact else _folded(written) == _folded(name.text)
    joined = _JOINED_BEFORE.search(text[max(start - 2, 0) : start]) or _JOINED_AFTER.match(text, end)
    apart = "\n\n" in written or "   " in written  # another paragraph, or code that was blanked out
    return Mention(name.node, start, end) if same and not joined and not apart else None


def _folded(text: str) -> str:
    return _GAP.sub(" ", text.casefold())
