"""Reads a search query as terms. Nothing in a query is an operator, so no punctuation can break it."""

import re
from dataclasses import dataclass
from itertools import pairwise

from graphkb.text import languages, words

MOST_TERMS = 48

_JOINED = rf"{words.SPACED_WORD}(?:(?:[_.:/@\\-]{{1,3}}){words.SPACED_WORD})*"
_PIECE = re.compile(rf"(?P<run>[{words.UNSPACED}]+)|{words.ONE_CHARACTER}|{_JOINED}")
_SYMBOLIC = re.compile("[a-z](?:sharp)?|[a-z]+plusplus")  # such as C, C# and C++
_OWNER = re.compile(r"(?<![\w./])([A-Z][a-z]\w+)\.[a-z_]\w{3,}")  # what holds for Client holds for Client.request
_QUOTED = re.compile(r'["“]([^"“”]+)["”]')


@dataclass(frozen=True)
class Term:
    """One thing that the query asks for."""

    text: str
    phrases: tuple[str, ...]  # each is tokens joined by spaces; any one of them satisfies the term
    parts: tuple["Term", ...] = ()  # what to search for if the whole is nowhere
    needs_every_part: bool = False  # `ERR_42` is not half met by `ERR_43`, unlike a compound word

    @property
    def is_code(self) -> bool:
        """Whether it is a path or a name from a program, unlike a number or a version."""
        return self.needs_every_part and any(map(str.isalpha, self.text[:2]))

    @property
    def is_identifier(self) -> bool:
        """Whether it would mean something else if one character were off."""
        return self.needs_every_part or any(map(str.isdigit, self.text)) or bool(_SYMBOLIC.fullmatch(self.text))


def word_term(word: str) -> Term:
    whole, pieces = words.stem(words.lower(word[:100])), words.pieces(word)
    apart = " ".join(words.stem(words.lower(piece)) for piece in pieces)
    return Term(words.lower(word), (whole, apart) if len(pieces) > 1 else (whole, *words.other_forms(whole)))


def in_two(word: str) -> Term:
    """Make a term of any two words that run together into this one, so that `nodejs` finds `Node.js`."""
    return Term(word, tuple(f"{words.stem(word[:at])} {words.stem(word[at:])}" for at in range(1, len(word) - 1)))


def parse(query: str) -> list[Term]:
    """Return the query's terms, without stop words unless it has nothing else."""
    pieces = _PIECE.finditer(words.prepare(query))
    terms = [_unspaced(match[0]) if match["run"] else _joined(match[0]) for match in pieces]
    small = words.STOP_WORDS | languages.small_words([languages.of(query)])
    kept = [term for term in terms if term.text not in small] or terms
    kept += map(word_term, _OWNER.findall(query))
    # A quoted phrase counts on top of its words.
    kept += [Term(phrase, (" ".join(tokens),)) for phrase in _QUOTED.findall(query) if (tokens := words.tokens(phrase))]
    return list({term.phrases: term for term in reversed(kept)}.values())[::-1][:MOST_TERMS]


def is_vague(terms: list[Term]) -> bool:
    return all(term.text in words.STOP_WORDS for term in terms)


def _unspaced(run: str) -> Term:
    """Make a term of a run of Chinese or Japanese. It may be a whole question, so its pairs are its parts."""
    pairs = [Term(first + second, (f"{first} {second}",)) for first, second in pairwise(run[:MOST_TERMS])]
    return Term(run, (" ".join(run),), tuple(pairs) if len(run) > 2 else ())


def _joined(piece: str) -> Term:
    parts = words.split(piece)
    if len(parts) == 1:
        return word_term(piece)
    phrases = [" ".join(words.tokens(piece))]
    spelt_out = all(part.isalpha() for part in parts)
    if spelt_out:
        phrases.append(words.stem(words.lower("".join(parts))))  # e-mail as email, user_id as userId
    meaningful = tuple(term for part in parts if (term := word_term(part)).text not in words.STOP_WORDS)
    is_identifier = not spelt_out or re.search(r"[_.:@]", piece) is not None
    return Term(words.lower(piece), tuple(phrases), meaningful[:MOST_TERMS], needs_every_part=is_identifier)
