"""Finds private keys, and passwords: in URLs and connection strings, after a telling name, and in commands' options."""

import re
from collections.abc import Iterator

from graphkb.redaction.credentials.rule import Found, compiled, looks_random, read_patterns

_PATTERNS = read_patterns("passwords.toml")
_PUNCTUATION, _BRACKETS = ".,;:|", ")]}"
_SEPARATED = re.compile(r"[$@*&]?[\w./:|,-]*[_./:|-][\w./:|,-]*")
_WORD = re.compile(r"(?<![A-Za-z])(?:[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z]))")
_MIXED = re.compile(r"(?=.*[A-Za-z])(?:.*\d|.+[!@#$%^&*].*[A-Za-z])")


def _is_filled_in(value: str) -> bool:
    """Tell a password from what stands in for one, in a place where nothing else can stand."""
    return len(value) > 1 and not compiled(_PATTERNS["not_passwords"]["stand_in"]).fullmatch(value)


def _is_password(value: str) -> bool:
    """Tell a password from a word, a name, code or a hash, any of which may follow a password's name."""
    if len(value) < 8 or not (_MIXED.match(value) or (len(value) >= 12 and value.isalpha() and looks_random(value))):
        return False
    if any(compiled(each).fullmatch(value) for each in _PATTERNS["not_passwords"].values()):
        return False
    is_name = _SEPARATED.fullmatch(value) and _WORD.search(value)
    return not is_name or looks_random(value)


def _is_key(value: str) -> bool:
    """Tell a key from a short label for it, which may also follow a secret's name."""
    return len(value) >= 12 and _is_password(value) and not re.fullmatch(r"[A-Za-z]+\d*", value)


def _is_drawn(value: str) -> bool:
    """Tell whether a machine drew the password. Only that counts in a sentence, which may say anything of one."""
    return _is_password(value) and looks_random(value)


_TESTS = {"filled_in": _is_filled_in, "password": _is_password, "key": _is_key, "drawn": _is_drawn}
_BY_SIGN = [(sign, (each["regex"], _TESTS[each["holds"]])) for each in _PATTERNS["places"] for sign in each["signs"]]


def find(text: str) -> Iterator[Found]:
    lowered = text.lower()
    for pattern, holds in {place for sign, place in _BY_SIGN if sign in lowered}:
        for match in compiled(pattern).finditer(text):
            group = match.lastindex or 0
            whole = value = match[group]
            if match.lastgroup == "bare":  # a closing bracket may be the sentence's, or that of code or a template
                whole, value = whole.rstrip(_PUNCTUATION), whole.rstrip(_PUNCTUATION + _BRACKETS)
            if value != match.groupdict().get("user") and holds(value) and holds(whole):
                yield Found(match.start(group), match.start(group) + len(value), "password")


def private_keys(text: str) -> Iterator[Found]:
    if "PRIVATE KEY" in text or "Private-Lines" in text:
        for header in compiled(_PATTERNS["private_key"]["header"]).finditer(text):
            if found := compiled(_PATTERNS["private_key"]["body"]).match(text, header.end()):
                yield Found(*found.span("body"), "private-key")
