"""A rule for one kind of token, the tests that tell a token from a word or a placeholder, and the files of patterns."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from graphkb.model.merging import with_strings

# Where a token may begin and end. Before it may stand an escape, as in JSON or a URL.
START = r"(?:(?<![A-Za-z0-9+])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
END = r"(?![A-Za-z0-9])"

compiled = cache(re.compile)  # on first use, since most texts need none of the rules

_PLACEHOLDER = re.compile(r"x{8}|X{8}|0{16}|(?<![A-Za-z0-9])(?:[Yy]our|YOUR)")
_REST = re.compile(r"(?:[_-]*[A-Za-z0-9]+){0,64}")
_UNBROKEN = re.compile(r"[A-Za-z0-9+/]{12}|[a-z][A-Z]{2}|[0-9][A-Z][a-z]")
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|(?<![a-z])[A-Z]{4,}(?![a-z])|[\W_]")
_DIGIT_INSIDE = re.compile(r"[0-9][A-Za-z]")


class Found(NamedTuple):
    start: int
    end: int
    kind: str


class Rule(NamedTuple):
    kind: str
    keywords: tuple[str, ...]  # in lower case; the pattern is tried only near one of them
    pattern: str  # its first group is the secret, or else all of it
    vague: bool = False  # words fit the pattern too, so the secret must look random
    label: str = ""  # a pattern that must be found in the match, before the secret

    def find(self, text: str, since: int, until: int) -> Iterator[Found]:
        pattern = compiled(self.pattern, re.ASCII)
        for match in pattern.finditer(text, since, until):
            start, end = match.span(min(pattern.groups, 1))
            secret = text[start:end]
            if _PLACEHOLDER.search(secret) or (self.vague and not looks_random(secret)):
                continue
            if compiled(self.label, re.ASCII).search(text, match.start(), start):
                # Providers lengthen their tokens, and no tail of one should stay.
                rest = _REST.match(text, end, until)
                yield Found(start, rest.end() if rest else end, self.kind)


def read_patterns(name: str) -> dict[str, Any]:
    """Read a TOML file of this folder, with each `<NAME>` replaced by that entry of its table `parts`."""
    found = tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))

    def spelt_out(text: str) -> str:
        return re.sub(r"<([A-Z0-9_]+)>", lambda part: spelt_out(found["parts"][part[1]]), text)

    return dict(with_strings(found, spelt_out))


def looks_random(text: str) -> bool:
    """Tell what a machine drew from what a person wrote, such as `a_long_name` or `someMethodName2`."""
    if not _UNBROKEN.search(text) or text.isdigit():
        return False
    return len(_DIGIT_INSIDE.findall(text)) >= 2 or len(_WORD.sub("", text)) > 0.3 * len(text)
