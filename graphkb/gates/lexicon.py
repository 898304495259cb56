"""What the gates know of words. `lexicon.txt` has the lists, and says what each is for."""

from functools import lru_cache

from graphkb.text import words
from graphkb.text.word_lists import WordLists

_LISTS = WordLists(__file__)

# Words in lower case, as they are written.
PHRASES = dict(_LISTS.pairs("phrases"))
ARTICLES = _LISTS.words("articles")
PREPOSITIONS = _LISTS.words("prepositions")
PLACE_PREPOSITIONS = _LISTS.words("place prepositions")
COPULAS = _LISTS.words("copulas")
AUXILIARIES = _LISTS.words("auxiliaries") | COPULAS
NEGATIONS = _LISTS.words("negations")
DENIALS = _LISTS.words("denials")
NEGATING_PREFIXES = _LISTS.words("negating prefixes")
REASONS = _LISTS.words("reasons")
CONDITIONS = _LISTS.words("conditions")
ADDITIONS = _LISTS.words("additions")
CHANGES = _LISTS.words("changes")
EVENTS = _LISTS.words("events")
FOREIGN_ARTICLES = _LISTS.words("foreign articles")
FOREIGN_PREPOSITIONS = _LISTS.words("foreign prepositions")
FOREIGN_COPULAS = _LISTS.words("foreign copulas")
FOREIGN_NEGATIONS = _LISTS.words("foreign negations")
IS = COPULAS | FOREIGN_COPULAS | {":", "="}
UNSPACED_WEEKDAYS = _LISTS.meanings("unspaced weekdays")
CALENDAR = {
    **{word + plural: ("weekday", day) for word, day in _LISTS.meanings("weekdays").items() for plural in ("", "s")},
    **{word: ("month", month) for word, month in _LISTS.meanings("months").items()},
}

_CANONICAL = {words.stem(word): words.stem(group[0]) for group in _LISTS.groups("synonyms") for word in group}


@lru_cache(maxsize=20_000)
def key(word: str) -> str:
    """Return what a lower-case word has in common with its other forms and its synonyms."""
    stem = words.stem(word)
    return _CANONICAL.get(stem, stem)


def _keys(*sections: str) -> frozenset[str]:
    return frozenset(key(word) for section in sections for word in _LISTS.words(section))


# The keys of words.
LIGHT = _keys("light verbs", "light words")
VERBS = _keys("light verbs", "verbs")
MANY = _keys("many objects")
PLACING = _keys("placing")
ROLES = _keys("roles")
ATTRIBUTES = _keys("attributes")
NUMBERED = _keys("numbered")
QUALIFIERS = _keys("qualifiers")
COUNTERPARTS = [frozenset(map(key, group)) for group in _LISTS.groups("counterparts")]
OPPOSITES = {frozenset(map(key, pair)) for pair in _LISTS.groups("opposites")}
