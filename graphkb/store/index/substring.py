"""Substring search over entities' names and types and the memories about them, which words alone cannot give.

The whole words inside the text narrow the search if they are rare. Otherwise its trigrams do, which takes longer as the
store grows. The stored text decides.
"""

import json
import re
import sqlite3
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from graphkb.model import ids
from graphkb.model.rows import Node

_INDEXES = ("trigrams", "whole_words")
_MOST_TOKENS = 8
_RARE = 500
_SEPARATORS = re.compile("[^0-9A-Za-z\x80-\U0010ffff]+")  # those of SQLite's `ascii` tokenizer

Field = Literal["name", "type", "observation"]


class Scope(NamedTuple):
    spaces: Collection[int]
    now: int
    condition: tuple[str, Sequence[object]] | None = None  # on passages, as from `search.Filter.sql`


class Fragment(NamedTuple):
    node: str
    field: Field
    position: int
    entities: list[str]


def follow(connection: sqlite3.Connection, node: Node, *, is_new: bool) -> None:
    if not is_new:
        old = connection.execute("SELECT id, text FROM fragments WHERE node = ?", (node.id,)).fetchall()
        connection.execute("DELETE FROM fragments WHERE node = ?", (node.id,))
        for index in _INDEXES:
            connection.executemany(f"INSERT INTO {index} ({index}, rowid, text) VALUES ('delete', ?, ?)", old)
    for field, text in _fields(node).items():
        entities, lowered = " ".join(_entities(node)) or node.id, _lower(text)
        values = (node.id, field, node.position, node.space.key, node.live_until, entities, lowered)
        added = connection.execute("INSERT INTO fragments VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", values)
        for index in _INDEXES:
            connection.execute(f"INSERT INTO {index} (rowid, text) VALUES (?, ?)", (added.lastrowid, lowered))


def holding(connection: sqlite3.Connection, part: str, where: Scope, most: int) -> list[Fragment]:
    """Return the names, types and observations that hold this text."""
    part = _lower(part)
    index, expression = _narrowing(connection, part)
    source = f"{index}(?) AS found CROSS JOIN fragments ON fragments.id = found.rowid" if expression else "fragments"
    query = f"""SELECT node, field, position, entities FROM {source} WHERE (? = '' OR instr(fragments.text, ?))
                AND live_until > ? AND space IN (SELECT value FROM json_each(?))"""
    values: list[object] = [expression] if expression else []
    values += [part, part, where.now, json.dumps(list(where.spaces))]
    if where.condition:  # the most recently written first
        query += f" AND EXISTS (SELECT 1 FROM passages WHERE passages.node = fragments.node AND {where.condition[0]})"
        query += f" ORDER BY {'found.rowid' if expression else 'fragments.id'} DESC"
        values += where.condition[1]
    found = connection.execute(f"{query} LIMIT ?", (*values, most))
    return [Fragment(node, field, at, entities.split()) for node, field, at, entities in found]


def _narrowing(connection: sqlite3.Connection, part: str) -> tuple[str, str]:
    """Choose an index, and what to ask it for the texts that may hold this one: nothing, under three characters."""
    # The first and the last word may be the ends of longer ones.
    if words := _all_of(_SEPARATORS.split(part)[1:-1]):
        many = connection.execute("SELECT 1 FROM whole_words(?) LIMIT 1 OFFSET ?", (words, _RARE)).fetchone()
        if not many:
            return "whole_words", words
    return "trigrams", _all_of([part[start : start + 3] for start in range(len(part) - 2)])


def _all_of(tokens: list[str]) -> str:
    distinct = list(dict.fromkeys(tokens))
    chosen = distinct[:: -(len(distinct) // _MOST_TOKENS + 1)]
    return " ".join('"' + each.replace('"', '""') + '"' for each in chosen)


def _fields(node: Node) -> dict[Field, str]:
    if node.state != "live":
        return {}
    if node.kind == "entity":
        return {"name": node.title, "type": node.type}
    return {"observation": node.text} if _entities(node) else {}


def _entities(memory: Node) -> list[str]:
    return [each for each in memory.about if ids.kind_of(each) == "entity"]


def _lower(text: str) -> str:
    """Fold a text's case. The tokenizer would stop at a NUL, so that becomes one of Unicode's reserved characters."""
    return text.lower().replace("\0", "\ufdd0")
