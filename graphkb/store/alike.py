"""Finds the stored texts that a new one should be compared with. Takes a connection from `Index.read`."""

import sqlite3
from collections.abc import Collection
from itertools import combinations

from graphkb.store.search import Filter

_RARE = 300


def by_words(connection: sqlite3.Connection, stems: Collection[str], where: Filter, most: int) -> list[tuple[str, str]]:
    """The ids and texts of recent nodes that share all but one of the four rarest of these stems."""
    counts = {stem: _count(connection, stem) for stem in sorted(stems, key=lambda s: (-len(s), s))[:12]}
    rarest = [f'"{stem}"' for stem in sorted(counts, key=counts.__getitem__) if counts[stem]][:4]
    if not rarest:
        return []
    condition, values = where.sql()
    query = f"""SELECT node, text FROM tokens CROSS JOIN passages ON passages.id = tokens.rowid
                WHERE tokens MATCH ? AND {condition} ORDER BY tokens.rowid DESC LIMIT {most}"""
    # Those that share all four come first: among many lookalikes, they are the closest.
    all_but_one = " OR ".join(f"({' AND '.join(some)})" for some in combinations(rarest, max(len(rarest) - 1, 1)))
    found: dict[str, str] = {}
    for expression in dict.fromkeys([" AND ".join(rarest), all_but_one]):
        if len(found) < most:
            found |= dict(connection.execute(query, (expression, *values)).fetchall())
    return list(found.items())


def _count(connection: sqlite3.Connection, stem: str) -> int:
    query = "SELECT count(*) FROM (SELECT 1 FROM tokens WHERE tokens MATCH ? LIMIT ?)"
    return int(connection.execute(query, (f'"{stem}"', _RARE)).fetchone()[0])
