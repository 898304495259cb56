"""The largest input that a call accepts, and the means to keep the work on it in proportion."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, TypeVar

MEMORY_BYTES = 1 << 20
FILE_BYTES = 50 << 20
ITEMS = 10_000
QUERY_CHARACTERS = 10_000
JSON_DEPTH = 64
NAME_CHARACTERS = 1_000
LABEL_CHARACTERS = 200
EXPANSION = 20

T = TypeVar("T")

# Combining marks are among these. No script piles up so many on one letter.
_LONG_RUN = re.compile(r"((?:[^\w\s\x00-\x7f]|[\uff9e\uff9f]){64,128})")


def expanded_size(size: int) -> int:
    """Return how large a file of this size may become as it is read."""
    return max(FILE_BYTES, EXPANSION * size)


def batches(items: Iterable[T], size: Callable[[T], int], full: int, most_items: float = math.inf) -> Iterator[list[T]]:
    """Cut a stream into batches. Each ends with the item that fills it, so nothing is read ahead. None is empty."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        if (total := total + size(item)) >= full or len(batch) >= most_items:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def normalized(form: Literal["NFC", "NFD", "NFKC", "NFKD"], text: str) -> str:
    """Normalise Unicode. The standard library sorts a run of marks in quadratic time, so it gets them in pieces."""
    if text.isascii():
        return text
    return "".join(unicodedata.normalize(form, piece) for piece in _LONG_RUN.split(text))
