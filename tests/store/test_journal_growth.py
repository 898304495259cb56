"""A long text that changes a little costs a little, on disk and in memory, and every version of it stays whole."""

import random
import sqlite3
import tracemalloc
from contextlib import closing

import pytest
from faults_support import word
from support import memory_texts, node

import graphkb
from graphkb.store.journal import differences
from graphkb.store.journal.journal import END
from graphkb.upkeep import maintenance


def paragraph(chance, words=30):
    return " ".join(word(chance) for _ in range(words))


def stored_bytes(kb):
    return sum(len(each.row) for record in kb._workspace.store.journal.records() for each in record.changes)


def all_texts(kb, node_id):
    return [row.text for _, row in kb._workspace.store.journal.versions(node_id, END, 10**6)]


@pytest.mark.slow
@pytest.mark.parametrize("place", ["end", "start", "anywhere"])
def test_a_diary_costs_about_what_it_grew_by(kb, docs, place):
    chance, days, versions = random.Random(0), [], []
    for _ in range(64):
        at = {"end": len(days), "start": 0, "anywhere": chance.randint(0, len(days))}[place]
        days.insert(at, paragraph(chance))
        versions.append("\n\n".join(days))
        kb.ingest(docs({"diary.md": versions[-1]}))
    assert stored_bytes(kb) < 5 * len(versions[-1]) < sum(map(len, versions)) / 6
    assert all_texts(kb, node(kb, "diary").id) == versions


def test_a_large_row_is_a_small_difference_too():
    base = random.Random(0).randbytes(6 << 20).hex().encode()
    row = base[: 5 << 20] + b"something new" + base[5 << 20 :]
    stored = differences.packed(row, differences.Place(1, 1), lambda _: base)
    assert len(stored) < len(row) // 1000
    assert differences.expanded(stored, lambda _: base) == row


def test_a_purge_of_an_early_version_leaves_the_later_ones_whole_and_small(backend, kb):
    chance = random.Random(0)
    text = paragraph(chance, 400)
    versions = [f"{text} The code is 4417-blue-heron.", *(f"{text} {word(chance)}" for _ in range(12))]
    stored = kb.remember(versions[0])
    for each in versions[1:]:
        kb.update(stored.id, each)
    kb.purge(text="4417-blue-heron")
    assert all_texts(kb, stored.id) == [f"{text} The code is (purged).", *versions[1:]]
    assert stored_bytes(kb) < 2 * len(text)
    kb._workspace.store.journal.verify()


def test_salvage_reads_differences_and_leaves_out_those_whose_base_is_lost(store, tmp_path):
    chance = random.Random(0)
    versions = [f"{paragraph(random.Random(1), 400)} {word(chance)}" for _ in range(6)]
    with graphkb.open(store) as kb:
        stored = kb.remember(versions[0])
        for each in versions[1:]:
            kb.update(stored.id, each)
    with closing(sqlite3.connect(store / "journal.sqlite", isolation_level=None)) as connection:
        connection.execute("UPDATE changes SET checksum = 0 WHERE position = 5")  # the base of the last
    maintenance.salvage(store, tmp_path / "saved")
    with graphkb.open(tmp_path / "saved") as kb:
        assert memory_texts(kb) == [versions[3]]


@pytest.mark.slow
def test_history_does_not_hold_every_version_of_a_long_text(kb):
    text = "word " * 20_000
    stored = kb.remember(text)
    for number in range(40):
        kb.update(stored.id, f"{number} {text}")
    kb.history(stored.id)
    tracemalloc.start()
    try:
        assert kb.history(stored.id).versions[-1].text.startswith("39 word")
        _, most = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert most < 15 * len(text)
