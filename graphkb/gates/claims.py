"""Reads a text as a claim: its content words, which of them are the subject, and what it denies."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import takewhile

from graphkb.gates import lexicon, quantities
from graphkb.text import words

# It is compiled on first use, since its ranges of characters would slow every command's start.
_TOKEN = (
    rf"{words.ONE_CHARACTER}|(?:(?<!\w)[-$€£#~/.]+)?{words.SPACED_WORD}(?:[-./_:@\\]+{words.SPACED_WORD})*[%€]?"
    r"|[,;:.!?=%€<>]"
)
_PHRASE = re.compile(rf"\b(?=\w)(?:{'|'.join(f'({each})' for each in lexicon.PHRASES)})\b", re.IGNORECASE)
_READINGS = list(lexicon.PHRASES.values())
_JAPANESE_NEGATION = re.compile("ません|ない")
_UNSPACED_WEEKDAY = re.compile("|".join(lexicon.UNSPACED_WEEKDAYS))
_ACRONYMS = re.compile(r"\b([A-Z]{2,})s\b")
_DASH = re.compile(r" [-–—]+ |—")
_IDENTIFIER = re.compile(r"[./_:@\\#\d]|^-")
_PARTICLES = ("in", "out", "on", "off", "through", "back", "only")  # "opt-in" is one word
_BREAKS = frozenset(",;.!?")
_ENGLISH = (lexicon.ARTICLES | lexicon.PREPOSITIONS | lexicon.AUXILIARIES) - {"a", "an", "in", "am", "as", "do", "so"}
_FOREIGN = lexicon.FOREIGN_ARTICLES | lexicon.FOREIGN_PREPOSITIONS | lexicon.FOREIGN_COPULAS | lexicon.FOREIGN_NEGATIONS
_FOREIGN_ONLY = _FOREIGN - _ENGLISH - {"a", "an", "am", "as", "do", "i", "c", "d", "e", "l", "n", "o", "y", "son", "os"}
_GERMAN = frozenset(("der", "die", "das", "ist", "wird", "den", "im", "ein", "eine"))
_ASIDES = lexicon.REASONS | {";", "."}
_SUBORDINATE = _ASIDES | {"when", "if", "unless", "before", "after", "but", "so"}
_GRAMMAR = frozenset().union(
    *(lexicon.ARTICLES, lexicon.AUXILIARIES, lexicon.NEGATIONS, lexicon.DENIALS, lexicon.REASONS),
    *(lexicon.ADDITIONS, lexicon.CHANGES, lexicon.PREPOSITIONS, _BREAKS, ("insteadof",)),
)
_FOREIGN_STEM = 5  # letters


@dataclass(frozen=True, eq=False)
class Word:
    key: str
    spelling: str
    place: int
    after: str  # the preposition or copula that its phrase follows
    quantity: str = ""  # its kind, if it is one
    is_name: bool = False
    is_light: bool = False
    in_subject: bool = False
    is_rejected: bool = False  # the X of "Y instead of X" or "moved from X"
    is_aside: bool = False  # part of a reason, or of a later clause


@dataclass(frozen=True)
class Claim:
    tokens: tuple[str, ...]  # in lower case
    words: tuple[Word, ...]
    verb: int  # the place of the main verb, or -1
    negated: bool
    english: bool

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(word.key for word in self.words)

    @property
    def verb_token(self) -> str:
        return self.tokens[self.verb] if self.verb >= 0 else ""

    @cached_property
    def predicate(self) -> Word | None:
        """The first content word from the verb on."""
        return next((word for word in self.words if word.place >= self.verb), None)

    @cached_property
    def announces_change(self) -> bool:
        main = takewhile(lambda token: token not in lexicon.CONDITIONS - {"for"} | lexicon.REASONS, self.tokens[1:])
        return not lexicon.CHANGES.isdisjoint([*self.tokens[:1], *main])

    def has(self, some: frozenset[str]) -> bool:
        return not some.isdisjoint(self.tokens)


@lru_cache(maxsize=2048)
def claim(text: str) -> Claim:
    written = list(filter(None, _tokens(text)))
    tokens = [words.lower(token) for token in written]
    foreign = sum(token in _FOREIGN_ONLY or not token.isascii() for token in tokens if token.isalpha())
    foreign += tokens[:1] == ["o"]
    english = foreign <= sum(token in _ENGLISH for token in tokens)
    # Capitals say nothing where every word, or every noun, has one.
    cased = not text.isupper() and (english or _GERMAN.isdisjoint(tokens))
    found = list(_content(written, tokens, english=english, cased=cased))
    verb = _verb(tokens, found, english=english)
    rejected = _rejected(tokens)
    aside = next((at for at, token in enumerate(tokens) if at > max(verb, 1) and token in _ASIDES), len(tokens))
    lone = verb > 0 and sum(word.place < verb for word in found) <= 2 and not written[0].islower()
    placed = tuple(
        replace(
            word,
            in_subject=word.place < verb,
            is_name=word.is_name or (lone and _opens_with_name(word, written, verb)),
            is_rejected=word.place in rejected,
            is_aside=word.place > aside,
        )
        for word in found
    )
    stated = [token for at, token in enumerate(tokens[:aside]) if at not in rejected]
    return Claim(tuple(tokens), placed, verb, _negated(stated, english=english), english)


def _tokens(text: str) -> Iterator[str]:
    prepared = _JAPANESE_NEGATION.sub("不", words.prepare(text).replace("不再", "不"))
    prepared = _DASH.sub(", ", prepared)
    prepared = _UNSPACED_WEEKDAY.sub(lambda found: f" {lexicon.UNSPACED_WEEKDAYS[found[0]]} ", prepared)
    prepared = _ACRONYMS.sub(r"\1", prepared)
    for token in re.findall(_TOKEN, _PHRASE.sub(lambda found: _READINGS[(found.lastindex or 1) - 1], prepared)):
        whole = _IDENTIFIER.search(token) or token.rpartition("-")[2] in _PARTICLES
        yield from [token] if whole else token.split("-")


def _content(written: list[str], tokens: list[str], *, english: bool, cased: bool) -> Iterator[Word]:
    after, place = "", 0
    unspaced = not english and bool(re.search(words.ONE_CHARACTER, "".join(tokens)))
    while place < len(tokens):
        token, length = tokens[place], 1
        before = tokens[place - 1] if place else ""
        quantity = quantities.read(tokens[place : place + 4], before, english=english)
        capital = cased and written[place][0].isupper() and before not in ("", ".", "!", "?") and token != "i"
        if quantity and (token != "one" or quantity.kind != "number" or _counts(tokens, place)):
            kind, length = quantity.kind, quantity.length
            kind = "period" if kind == "duration" and _is_rate(tokens, place) else kind
            yield Word(f"{kind} {quantity.value}", token, place, after, quantity=kind)
        elif token in lexicon.CALENDAR and (token != "may" or capital):
            kind, name = lexicon.CALENDAR[token]
            yield Word(name, token, place, after, quantity=kind)
        elif _is_link(token, english=english) and not (capital and len(token) > 1 and written[place].isupper()):
            after = token
        elif token in _BREAKS:
            after = ""
        elif not _is_grammar(token, english=english) or (capital and written[place].isupper()):
            named = capital or bool(_IDENTIFIER.search(token)) or (cased and not written[place][1:].islower())
            named = named and (len(token) > 1 or capital)
            key = token if _IDENTIFIER.search(token) else lexicon.key(token)
            if not english and key.isalpha() and len(key) > 1:
                key = words.stem(token)[:_FOREIGN_STEM]
            named = named or (unspaced and token.isascii())
            yield Word(key, token, place, after, is_name=named, is_light=english and not named and key in lexicon.LIGHT)
        place += length


def _counts(tokens: list[str], place: int) -> bool:
    """Tell whether "one" is a number here, and not a pronoun."""
    following = "".join(tokens[place + 1 : place + 2])
    return following.isalpha() and not _is_grammar(following, english=True) and tokens[place - 1] != "the"


def _is_rate(tokens: list[str], place: int) -> bool:
    """Tell whether "a week" means "per week", as it does after a count."""
    counted = (quantities.read([token], "", english=True) for token in tokens[max(place - 4, 0) : place - 1])
    return place > 1 and tokens[place - 1] in ("a", "an") and any(counted)


def _is_link(token: str, *, english: bool) -> bool:
    if token in lexicon.PREPOSITIONS or token in lexicon.COPULAS or token in (":", "=", "if", "when", "unless"):
        return True
    return not english and (token in lexicon.FOREIGN_PREPOSITIONS or token in lexicon.FOREIGN_COPULAS)


def _is_grammar(token: str, *, english: bool) -> bool:
    return token in _GRAMMAR or (not english and token in _FOREIGN)


def _verb(tokens: list[str], found: list[Word], *, english: bool) -> int:
    """Find where the subject ends: at an auxiliary, or else at the likeliest verb. An order has no subject."""
    if not found:
        return -1
    first = found[0]
    if not english:
        copulas = (at for at, token in enumerate(tokens) if at and (token in lexicon.FOREIGN_COPULAS or token == ":"))
        linked = (word.place - 1 for word in found[1:] if word.after or word.is_name or word.quantity)
        return next(copulas, next(linked, found[len(found) // 2].place))
    if tokens[0] in ("always", "never", "do", "please", "avoid", "use", "prefer", "is", "has", "was", "does"):
        return 0
    if tokens[0] in lexicon.EVENTS and lexicon.AUXILIARIES.isdisjoint(tokens[:4]) and "cannot" not in tokens[:4]:
        return 0
    marks = lexicon.AUXILIARIES | lexicon.CHANGES | lexicon.DENIALS | {":", "=", "not", "never", "cannot", "always"}
    end = next((at for at, token in enumerate(tokens) if at and token in _SUBORDINATE), len(tokens))
    if marked := next((at for at, token in enumerate(tokens[:end]) if at > first.place and token in marks), 0):
        return marked
    plain = [word for word in found[1:] if not (word.is_name or word.quantity) and word.place < end]
    plain = [word for word in plain if not _is_grammar(tokens[word.place - 1], english=True)]
    known = [word for word in plain if word.key in lexicon.VERBS]
    inflected = [word for word in plain if word.spelling.endswith(("s", "ed")) and not word.spelling.endswith("ss")]
    if tokens[1:2] in (["the"], ["a"], ["an"]) or (first.place == 0 and first.key in lexicon.VERBS and not known):
        return 0
    return next((word.place for word in [each for each in known if each in inflected] or known or inflected), -1)


def _opens_with_name(word: Word, written: list[str], verb: int) -> bool:
    """Tell whether the first word, which has a capital anyway, is a name: singular and without an article."""
    whole = all(token[0].isupper() for token in written[:verb])
    is_inflected = written[verb].endswith(("s", "ed")) or written[verb] in lexicon.CHANGES
    singular = is_inflected or not word.spelling.endswith("s")
    return word.place == 0 and whole and singular and not word.is_light and not word.quantity


def _rejected(tokens: list[str]) -> set[int]:
    """Find the places of what a text sets aside in favour of something else."""
    found, inside = set(), False
    changed = not lexicon.CHANGES.isdisjoint(tokens)
    for at, token in enumerate(tokens):
        before = tokens[at - 1] if at else ""
        opens = (
            token == "insteadof"
            or (token in ("not", "never") and before in (",", "and") and at > 2 and "anymore" not in tokens)
            or (token in ("over", "to") and any(each.startswith("prefer") for each in tokens[: max(at - 1, 0)]))
            or (token == "from" and changed and ("to" in tokens or "over" in tokens))
            or (token in ("replaced", "replaces") and tokens[at + 1 : at + 2] not in (["by"], ["with"]))
        )
        closes = token in _BREAKS or token in lexicon.REASONS or token in ("to", "with", "for", "as", "in", "by")
        inside = opens or (inside and not closes)
        if inside:
            found.add(at)
    return found


def _negated(tokens: list[str], *, english: bool) -> bool:
    """Tell whether any clause is negated. "Not forbidden" is not."""
    for clause in re.split(r" (?:,|and|but) ", " ".join(tokens)):
        said = set(clause.split())
        negation = not said.isdisjoint(lexicon.NEGATIONS) or not (english or said.isdisjoint(lexicon.FOREIGN_NEGATIONS))
        if negation == said.isdisjoint(lexicon.DENIALS):
            return True
    return False
