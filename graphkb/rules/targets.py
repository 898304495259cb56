"""Chooses the node that a link in a text means, when several answer to its name."""

import os
from collections.abc import Iterable
from pathlib import PurePath

from graphkb.model.keys import Entry, ends_path, fold
from graphkb.model.rows import Node


def choose(reference: str, source: Node, candidates: Iterable[Entry]) -> Entry | None:
    """A path or file name wins over a title, and a title over an alias. Then the nearest folder wins."""
    folder = PurePath(source.path).parts[:-1]

    def preference(entry: Entry) -> tuple[object, ...]:
        path = PurePath(entry.path)
        return (
            entry.path != reference,
            not ends_path(reference, entry.path),
            fold(entry.title) != fold(reference),
            entry.id == source.id,
            entry.space != source.space.key,
            -len(os.path.commonprefix([folder, path.parts[:-1]])),  # noqa: RUF071 (these are whole parts)
            entry.title != reference,
            len(path.parts),
            entry.path,
            entry.id,
        )

    if PurePath(reference).is_absolute():  # a.md does not mean a.txt
        candidates = [entry for entry in candidates if ends_path(reference, entry.path)]
    return min(candidates, key=preference, default=None)
