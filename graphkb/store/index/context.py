"""What the search index knows about a passage's place: its session, its speaker, and what it is about."""

import json
import sqlite3
from collections.abc import Collection

from graphkb.model import keys
from graphkb.store.index.search import Filter
from graphkb.text.sessions import LEAST_TURNS

_BESIDE = """(SELECT json_group_array(id) FROM (
    SELECT id FROM passages WHERE session = this.session AND (time, turn, id) {0} (this.time, this.turn, this.id)
    AND live_until > ?2 ORDER BY time {1}, turn {1}, id {1} LIMIT 2))"""


def neighbours(connection: sqlite3.Connection, passage_ids: list[int], now: int) -> dict[tuple[int, int], int]:
    """Return the passages up to two before and after these in their sessions, by a passage's id and the offset."""
    query = f"""SELECT id, {_BESIDE.format("<", "DESC")}, {_BESIDE.format(">", "ASC")} FROM passages AS this
                WHERE id IN (SELECT value FROM json_each(?1)) AND session IS NOT NULL"""
    found: dict[tuple[int, int], int] = {}
    for passage, before, after in connection.execute(query, (json.dumps(passage_ids), now)):
        found |= {(passage, -offset): other for offset, other in enumerate(json.loads(before), 1)}
        found |= {(passage, offset): other for offset, other in enumerate(json.loads(after), 1)}
    return found


def speakers(connection: sqlite3.Connection, names: Collection[str], where: Filter) -> list[str]:
    """Return those of these folded names that speak in the caller's sessions."""
    condition, values = where.sql()
    query = f"""SELECT name.value FROM json_each(?) AS name WHERE {LEAST_TURNS} = (SELECT count(*) FROM (
                SELECT 1 FROM passages WHERE speaker = name.value AND {condition} LIMIT {LEAST_TURNS}))"""
    return [name for (name,) in connection.execute(query, (json.dumps(list(names)), *values))]


def entities(connection: sqlite3.Connection, names: Collection[str], where: Filter) -> dict[str, str]:
    """Return the folded name of each live entity that has one of these, by id."""
    query = """SELECT entries.id, name.value FROM json_each(?) AS name
               CROSS JOIN keys ON keys.key = ? || name.value CROSS JOIN entries ON entries.id = keys.id
               WHERE entries.id GLOB 'e*' AND live_until > ? AND space IN (SELECT value FROM json_each(?))"""
    arguments = (json.dumps(list(names)), keys.NAME, where.now, json.dumps(list(where.spaces)))
    return dict(connection.execute(query, arguments))


def about(connection: sqlite3.Connection, node_ids: Collection[str], entity_ids: Collection[str]) -> set[str]:
    """Return those of these nodes that are memories about any of these entities."""
    query = """SELECT id FROM keys WHERE key IN (SELECT value FROM json_each(?))
               AND id IN (SELECT value FROM json_each(?))"""
    arguments = (json.dumps([keys.by_subject(each) for each in entity_ids]), json.dumps(list(node_ids)))
    return {node for (node,) in connection.execute(query, arguments)}


def has_links(connection: sqlite3.Connection) -> bool:
    """Tell whether there ever was a link. If not, a search need not open the graph."""
    return bool(connection.execute("SELECT links FROM progress").fetchone()[0])
