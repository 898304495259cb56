"""Cuts a stream into batches."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def by_size(items: Iterable[T], size: Callable[[T], int], full: int, most_items: float = math.inf) -> Iterator[list[T]]:
    """A batch ends with the item that fills it, so nothing is read ahead. None is empty."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        if (total := total + size(item)) >= full or len(batch) >= most_items:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
