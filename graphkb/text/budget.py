"""Keeps replies within a number of tokens, counted as four bytes of compact JSON each."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")

BYTES_PER_TOKEN = 4
DEFAULT_TOKENS = 1700  # under 8 KB, the least that every common client shows in full


def largest(fits: Callable[[int], bool], most: int, least: int = 0) -> int:
    """Return the largest amount from `least` to `most` that fits, or `least` if none does."""
    if most <= least or fits(most):
        return max(most, least)
    return most - 1 - bisect_left(range(most - 1, least, -1), True, key=fits)


def packed(items: Iterable[T], fits: Callable[[list[T]], bool]) -> list[T]:
    """Keep each item in turn, if it fits with those before it."""
    kept: list[T] = []
    for item in items:
        if fits([*kept, item]):
            kept.append(item)
    return kept
