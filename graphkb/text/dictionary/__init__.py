"""Tells everyday English words from names and typos. COPYRIGHT says where the list is from."""

import gzip
from functools import cache
from pathlib import Path


@cache
def _entries() -> frozenset[str]:
    folder = Path(__file__).parent
    listed = gzip.decompress((folder / "english.txt.gz").read_bytes()).decode()
    return frozenset((listed + (folder / "computing.txt").read_text(encoding="utf-8")).split())


def is_everyday(word: str) -> bool:
    """Tell whether a word is also written in lower case, as "Mark" is and "Marek" is not."""
    return word.lower() in _entries()


def is_proper(word: str) -> bool:
    """Tell whether a word is a well-known name, as both "Mark" and "Berlin" are."""
    return word.istitle() and word in _entries()
