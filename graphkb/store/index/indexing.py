"""Writes the journal's changes into the search index, whose tables are in `schema.sql`."""

import hashlib
import sqlite3
from base64 import b64decode
from pathlib import PurePath

from graphkb.files.documents import is_markdown
from graphkb.files.sources import has_pages
from graphkb.model import access, keys
from graphkb.model.rows import Link, Node
from graphkb.store.index import lookups, substring
from graphkb.store.journal.journal import Journal
from graphkb.text import passages, sessions, spelling, words

_REPEATED_CONTEXT = 500
_LEADING_SUBJECTS = 3
_OUTDATED = ("archived", "superseded")


def apply(connection: sqlite3.Connection, journal: Journal, after: int, until: int) -> None:
    spellings: set[str] = set()
    spaces, retitled, indexed, added, links = set(), set(), set(), 0, 0
    lost, gained = [], []
    for before, row in journal.changes(after, until):
        spaces.add(row.space)
        links += before is None and isinstance(row, Link)
        old_keys, new_keys = keys.of(before), keys.of(row)
        lost += [(key, row.id) for key in old_keys - new_keys]
        gained += [(key, row.id) for key in new_keys - old_keys]
        if isinstance(row, Node) and not row.is_placeholder:
            connection.execute("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", keys.Stub.of(row))
            added += _index(connection, row, spellings, is_new=before is None)
            substring.follow(connection, row, is_new=before is None)
            indexed.add(row.id)
            if row.vector or (isinstance(before, Node) and before.vector):
                _keep_vector(connection, row)
            if row.kind == "entity" and before and before.state != row.state:
                retitled.add(keys.by_subject(row.id))
    connection.executemany("DELETE FROM keys WHERE key = ? AND id = ?", lost)
    connection.executemany("INSERT OR IGNORE INTO keys VALUES (?, ?)", sorted(gained))
    # A memory is found by the names of the live entities that it is about.
    for key in retitled:
        for (memory_id,) in connection.execute("SELECT id FROM keys WHERE key = ?", (key,)).fetchall():
            if memory_id not in indexed and isinstance(memory := journal.latest(memory_id, until), Node):
                added += _index(connection, memory, spellings, is_new=False)
    connection.executemany("INSERT OR IGNORE INTO spaces VALUES (?, ?, ?, ?)", [(each.key, *each) for each in spaces])
    known = [(word, word[::-1]) for word in sorted(spellings) if spelling.is_correctable(word)]
    connection.executemany("INSERT OR IGNORE INTO words VALUES (?, ?)", known)
    connection.execute("UPDATE progress SET passages = passages + ?, links = links + ?", (added, links))


def _keep_vector(connection: sqlite3.Connection, node: Node) -> None:
    connection.execute("DELETE FROM given_vectors WHERE node = ?", (node.id,))
    if node.vector and node.state == "live":
        collection, values = node.vector
        connection.execute(
            "INSERT INTO given_vectors VALUES (?, ?, ?, ?)", (node.id, node.space.key, collection, b64decode(values))
        )


def _index(connection: sqlite3.Connection, node: Node, spellings: set[str], *, is_new: bool) -> int:
    """Replace a node's passages. Return how many more there are than before."""
    old = [] if is_new else connection.execute("SELECT id FROM passages WHERE node = ?", (node.id,)).fetchall()
    connection.executemany("DELETE FROM passages WHERE id = ?", old)
    connection.executemany("DELETE FROM tokens WHERE rowid = ?", old)
    if node.state != "live":
        return -len(old)

    def tokens(*texts: str) -> str:
        return " ".join(words.tokens("\n".join(texts), spellings)) if any(texts) else ""

    # A name that some reader of the memory may not read must not find it, nor turn up as a typo's correction.
    shared = {space.key for space in access.seen_wherever(node.space)} if node.about else set()
    entries = (lookups.entry(connection, entity_id) for entity_id in node.about)
    subjects = [each.title for each in entries if each and each.live_until and each.space in shared]
    stem = PurePath(node.path).stem if node.path else ""
    context = tokens(node.title, stem, node.origin, node.type, *node.names, *node.tags, *subjects)
    session = _digest(f"{node.space.key} {node.session}") if node.session else None
    speaker = sessions.speaker(node.text) if node.session else None
    is_a_turn = speaker is not None and _has_spoken(connection, speaker, node.space.key)
    importance = 0.0 if node.status in _OUTDATED else node.importance
    filters = (node.id, node.space.key, node.live_until, node.time, node.layer, importance, session, node.position)
    found = _passages(node)
    for passage in found:
        heading = {*passage.headings[-1:], node.title if passage is found[0] else ""}
        above = f"{context} {tokens(*passage.headings[:-1])}" if len(passage.headings) > 1 else context
        meant = _lead(passage, [node.title, *subjects[:_LEADING_SUBJECTS], *passage.headings[-1:]])
        meant += sessions.spoken(passage.text) if is_a_turn and passage is found[0] else passage.text
        passage_id = connection.execute(
            "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*filters, speaker, _digest(meant)),
        ).lastrowid
        connection.execute(
            """INSERT INTO tokens (rowid, body, heading, context, first_line, text, place, meant)
               VALUES (?, ?, ?, ?, ?, ?6, ?, nullif(?, ?6))""",
            (passage_id, tokens(passage.text), tokens(*sorted(heading)), above, *passage[:3], meant),
        )
        context = context[:_REPEATED_CONTEXT]  # only the first passage carries thousands of tags
    return len(found) - len(old)


def _has_spoken(connection: sqlite3.Connection, speaker: str, space: int) -> bool:
    query = "SELECT 1 FROM passages WHERE speaker = ? AND space = ? LIMIT 1 OFFSET ?"
    return connection.execute(query, (speaker, space, sessions.LEAST_TURNS - 2)).fetchone() is not None


def _lead(passage: passages.Passage, names: list[str]) -> str:
    """Return what a passage is about, where it does not say so itself."""
    unsaid = [name[:200] for name in dict.fromkeys(names) if name not in passage.text]
    return f"{', '.join(unsaid)}: " if unsaid else ""


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def _passages(node: Node) -> list[passages.Passage]:
    if node.places:
        return passages.split_placed(node.text, node.places, rows=not has_pages(node))
    if not node.path and len(node.text) <= passages.PASSAGE_CHARACTERS:
        return [passages.Passage(1, node.text)]
    found = passages.split(node.content, front_lines=node.front_matter.count("\n"), markdown=is_markdown(node))
    return found or [passages.Passage(1, "")]
