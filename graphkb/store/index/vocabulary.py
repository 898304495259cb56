"""The words and languages that the search index has seen. Each function takes a connection from `Index.read`."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from graphkb.text import languages as grammar
from graphkb.text import spelling

_KNOWN_WORDS = 1_500
_FORMS = 200  # read for each beginning
_SHORTEST_ROOT = 3


class Written(NamedTuple):
    passages: int
    memories: int


def languages(connection: sqlite3.Connection) -> dict[str, Written]:
    """Tell how much is written in each language, the commonest first."""
    query = "SELECT * FROM languages WHERE language <> '' AND passages > 0 ORDER BY passages DESC, language"
    return {language: Written(*counts) for language, *counts in connection.execute(query)}


def other_forms(connection: sqlite3.Connection, word: str, spoken: Iterable[str]) -> set[str]:
    """Return a word's other forms in these languages.

    The index has English stems alone, so that it need not be made again when a store's languages change.
    """
    found = set[str]()
    for language in spoken:
        roots = {root for root in grammar.roots(word, language) if len(root) >= _SHORTEST_ROOT}
        starts = {joined + root for root in (*roots, word) for joined in ("", *grammar.joined_words(language))}
        known = {each for start in starts for each in _beginning(connection, start, _FORMS)} if roots else set()
        found |= roots | {each for each in known if not roots.isdisjoint(grammar.roots(each, language))}
    return found - {word}


def same_hashes(connection: sqlite3.Connection, word: str) -> set[str]:
    """Return the hexadecimal ids that begin this one, or that it begins."""
    longer = filter(spelling.is_hash, _beginning(connection, word, _FORMS))
    ends = range(spelling.SHORTEST_HASH, len(word)) if spelling.is_hash(word) else ()
    return {*longer, *(word[:end] for end in ends)} - {word}


def words_like(connection: sqlite3.Connection, word: str) -> set[str]:
    """Return known words that begin or end as this one does. One typo, even a swap, cannot spoil both ends."""
    kept, edits = min(3, (len(word) - 1) // 2), spelling.allowed_edits(word)
    query = (
        "SELECT word FROM words WHERE {0} >= ?1 AND {0} < ?1 || char(1114111) AND length(word) BETWEEN ? AND ? LIMIT ?"
    )
    searches = (
        ("word", word[:kept], len(word) + edits),
        ("reversed", word[::-1][:kept], len(word) + edits),
        ("word", word, spelling.LONGEST_WORD),
    )
    return {
        found
        for column, start, longest in searches
        for (found,) in connection.execute(query.format(column), (start, len(word) - edits, longest, _KNOWN_WORDS))
        if found.isalpha()
    }


def _beginning(connection: sqlite3.Connection, start: str, most: int) -> list[str]:
    query = "SELECT word FROM words WHERE word >= ?1 AND word < ?1 || char(1114111) LIMIT ?2"
    return [word for (word,) in connection.execute(query, (start, most))]
