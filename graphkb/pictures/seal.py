"""Tells a picture's file as graphkb wrote it from any other page, and from a picture that was edited."""

import hashlib
import re

_SEAL = b"\n<!-- graphkb picture %s -->\n"
_SEAL_BYTES = len(_SEAL % bytes(64))

# Pictures once had no seal. They all had one frame around their title, caption, message and data.
_UNSEALED_FRAME = "63604261c43a4df6aa946ca6490c7e297dde64404719e63ff03dfcffb10cf607"
_CONTENT = re.compile(
    rb'(?<=<title>)[^<]*|(?<=<h1 title=")[^<]*|(?<=<p id="caption">)[^<]*|(?<=<p id="message">)[^<]*'
    rb'|(?<=<script id="data" type="application/json">)[^<]*|(?<=<body) data-empty'
)
_TITLES = re.compile(rb'<title>([^<]*) \xc2\xb7 graphkb</title>.*?<h1 title="\1">\1</h1>', re.DOTALL)


def sealed(page: str) -> str:
    """End the page with its own checksum."""
    data = page.replace("\r\n", "\n").encode()
    return (data + _SEAL % _checksum(data).encode()).decode()


def is_untouched(data: bytes) -> bool:
    data = data.replace(b"\r\n", b"\n")  # as git may have checked it out
    if data[-_SEAL_BYTES:] == _SEAL % _checksum(data[:-_SEAL_BYTES]).encode():
        return True
    return _checksum(_CONTENT.sub(b"", data)) == _UNSEALED_FRAME and _TITLES.search(data) is not None


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
