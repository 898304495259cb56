"""Finds the stored texts that a new one should be compared with. Takes a connection from `Index.read`."""

import json
import math
import sqlite3
from collections import defaultdict
from collections.abc import Collection
from itertools import combinations

from graphkb.store.index.search import MATCHING, Filter

_STEMS = 12
_POSTINGS = 200  # read for each stem, newest first, so that the work is bounded however large the store is
_REQUIRED = 5
_COMMON_WEIGHT = 3


def by_words(connection: sqlite3.Connection, stems: Collection[str], where: Filter, most: int) -> dict[str, str]:
    """Return stems by node id, of passages that share most of the rarer stems and recent ones that share nearly all."""
    newest = f"SELECT rowid FROM tokens WHERE tokens MATCH ? ORDER BY rowid DESC LIMIT {_POSTINGS}"
    postings = {
        stem: found
        for stem in sorted(stems, key=lambda each: (not each.isdigit(), -len(each), each))[:_STEMS]
        if (found := [passage for (passage,) in connection.execute(newest, (f'"{stem}"',))])
    }
    shares = defaultdict[int, float](float)
    for found in postings.values():
        rarity = _COMMON_WEIGHT + math.log(_POSTINGS / len(found))
        for passage in found:
            shares[passage] += rarity
    condition, values = where.sql()
    best = sorted(shares, key=lambda passage: (-shares[passage], -passage))[:_POSTINGS]
    query = f"""SELECT node, body FROM json_each(?) AS best CROSS JOIN passages ON passages.id = best.value
                CROSS JOIN tokens ON tokens.rowid = best.value WHERE {condition} LIMIT {most}"""
    texts = dict(connection.execute(query, (json.dumps(best), *values)).fetchall())
    if any(len(found) == _POSTINGS for found in postings.values()):  # an older text may have gone unseen
        # Of two common stems, the one whose postings reach further back is the rarer.
        rarest = sorted(postings, key=lambda stem: (len(postings[stem]), postings[stem][-1]))[:_REQUIRED]
        query = f"SELECT node, body {MATCHING} AND {condition} ORDER BY tokens.rowid DESC LIMIT ?"
        for expression in dict.fromkeys([_all_but(0, list(postings)), _all_but(1, rarest)]):
            texts |= dict(connection.execute(query, (expression, *values, most)).fetchall())
    return texts


def _all_but(missing: int, stems: list[str]) -> str:
    """Spell an FTS5 query for all but `missing` of the stems. They hold no quote, so none can become syntax."""
    quoted = [f'"{stem}"' for stem in stems]
    return " OR ".join(f"({' AND '.join(some)})" for some in combinations(quoted, max(len(quoted) - missing, 1)))
