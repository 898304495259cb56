"""When the clock jumps back, the store's time does not."""

import os
import random
import shutil
import time

import pytest
from faults_support import SEEDS, Model, User, word
from support import found, memory_texts, texts

import graphkb
from graphkb.model import times
from graphkb.store.journal import clock as store_clock
from graphkb.upkeep import maintenance

JUMPS = (1 / 86_400, 1 / 24, 3, 400, 15_000)  # days


def wander(store, clock, chance):
    """Edits, expiry and forgetting, by two handles, while the clock goes back and forth."""
    with graphkb.open(store) as first, graphkb.open(store) as second:
        edited, versions = first.remember(text := word(chance)).id, [text]
        right, expiring, dead = clock.now, {}, []
        for _ in range(12):
            writer, reader = chance.sample([first, second], 2)
            clock.now = right = right + times.DAY
            expiring[writer.remember(text := word(chance), expires="12h").id] = text
            writer.forget([writer.remember(forgotten := word(chance)).id])
            clock.now = right = right + times.DAY
            assert found(writer, text) == []  # only a read has seen it expire
            dead += [text, forgotten]
            clock.advance(-chance.choice(JUMPS))
            last = writer.remember(word(chance)).id
            versions.append(word(chance))
            reader.update(edited, versions[-1])
            assert [each for each in dead if found(reader, each)] == []
            assert not set(dead) & set(memory_texts(reader))
            assert [each.id for each in reader.overview().recent[:2]] == [edited, last]
        history = first.history(edited, max_tokens=99_999).versions
        assert [each.text for each in history] == versions
        assert [each.time for each in history] == sorted({each.time for each in history})
        for each in history:
            assert second.as_of(each.time).to_networkx().nodes[edited]["text"] == each.text


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_history_the_past_recent_changes_and_expiry_keep_their_order(store, clock, seed):
    wander(store, clock, random.Random(seed))


def test_by_the_machines_clock_they_would_not(store, clock, monkeypatch):
    monkeypatch.setattr(store_clock.Clock, "now", lambda *_, **__: times.now())
    with pytest.raises(AssertionError):
        wander(store, clock, random.Random(0))


@pytest.mark.slow
def test_the_time_holds_after_a_restart_without_the_cache_and_can_be_reset(store, clock):
    with graphkb.open(store) as kb:
        kb.remember("The offer stands", expires="1d")
        clock.advance(2)
        kb.remember("Later")
    clock.advance(-2)
    for _ in ("with its cache", "without"):
        with graphkb.open(store) as kb:
            assert texts(kb, "offer") == []
        shutil.rmtree(store / "cache")
    (failed,) = (each for each in maintenance.doctor(store).checks if not each.ok)
    assert "--reset-clock" in failed.detail
    assert maintenance.doctor(store, reset_clock=True).ok
    with graphkb.open(store) as kb:
        assert texts(kb, "offer") == ["The offer stands"]


@pytest.mark.compat
def test_a_topics_entries_keep_their_order(door, clock):
    hkb = door("hyperkb")
    hkb("hkb_add", create_file=True, to="shop.vans", description="The vans")
    epochs = []
    for number, days in enumerate((0, -3, 1, -400)):
        clock.advance(days)
        epochs.append(hkb("hkb_add", to="shop.vans", content=f"Entry {number}")["epoch"])
    assert epochs == sorted(set(epochs))


@pytest.mark.compat
def test_the_index_that_was_made_last_is_the_one_in_use(store, monkeypatch):
    model, chance = Model(), random.Random(0)
    with User(store) as user:
        user.add(model, chance)
        index = user.service.workspace().store.index
        old = index.path
        monkeypatch.setattr(time, "time_ns", lambda: 999_999_999)
        with monkeypatch.context() as patch:  # as on Windows, where a file that is open stays
            patch.setattr(type(old), "unlink", lambda *_, **__: None)
            index.rebuild()
        with User(store) as other:
            other.check(model)
            assert other.service.workspace().store.index.path == index.path != old


def test_ingest_goes_by_content_and_not_by_time(kb, docs, clock):
    file = docs({"note.md": "First draft"}) / "note.md"
    kb.ingest(str(file))
    before = file.stat()
    clock.advance(-3)
    file.write_text("Later draft")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (kb.ingest(str(file)).updated, texts(kb, "draft")) == (1, ["Later draft"])
    os.utime(file, (0, 0))
    assert kb.ingest(str(file)).unchanged == 1
