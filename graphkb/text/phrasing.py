"""Small pieces of the sentences that replies and errors are made of."""

from collections.abc import Sequence


def listing(names: Sequence[str], most: int = 5) -> str:
    """Join names for a sentence, and count those beyond `most`."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def counted(count: int, noun: str, phrase: str = "{}") -> str:
    """Write a count such as `1,200 rows`. The phrase goes around the number."""
    return f"{phrase.format(f'{count:,}')} {noun}{'' if count == 1 else 's'}"


def abridged(text: str, width: int) -> str:
    """Cut a text at `width`. Unlike `clip`, add three full stops beyond it."""
    return text if len(text) <= width else text[:width] + "..."
