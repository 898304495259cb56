"""Finds the bodies of private keys: PEM, OpenSSH, PGP and PuTTY, also indented, quoted, on one line or cut short."""

import re
from collections.abc import Iterator

from graphkb.redaction.credentials.rule import Found

_HEADER = re.compile(r"BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}|Private-Lines: \d+")
_BASE64 = r"(?:[A-Za-z0-9+/=]|\\/)"
# Between the lines: line ends, also escaped, and the signs of quotations, comments and joined strings.
_GAP = r"""(?:[\s>#*"',;|]|\\{1,2}[nr]|\\(?=\s)|<br ?/?>|(?<=\s)(?:\+|//)(?=\s))"""
_FIELD = r"(?:(?:Proc-Type|DEK-Info): [\w,-]{1,80}(?![\w,-])|(?:Version|Comment): [^\r\n\\]{1,100}(?=[\r\n\\]))"
_BODY = re.compile(
    rf"(?:{_GAP}{{0,80}}{_FIELD}){{0,4}}{_GAP}{{0,200}}"
    rf"(?P<body>{_BASE64}{{20,}}(?:{_GAP}{{1,200}}{_BASE64}{{20,}})*"
    # A short last line is told from the next word of the text by what ends it.
    rf"(?:(?:{_GAP}{{1,200}}{_BASE64}{{1,19}}){{1,2}}(?={_GAP}{{0,200}}(?:----|Private-MAC)))?)"
)


def find(text: str) -> Iterator[Found]:
    if "PRIVATE KEY" in text or "Private-Lines" in text:
        for header in _HEADER.finditer(text):
            if found := _BODY.match(text, header.end()):
                yield Found(*found.span("body"), "private-key")
