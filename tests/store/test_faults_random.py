"""Eight processes write, ingest, import and read on one store, while they fork, copy it and are stopped at random."""

import json
import os
import random
import sqlite3
import time
from collections import Counter
from contextlib import closing, suppress
from typing import NamedTuple

import faults_worker
import forked
import psutil
import pytest
from faults_support import FAULTS, SEEDS, Model, User

from graphkb.upkeep import maintenance

pytestmark = [pytest.mark.skipif(os.name != "posix", reason="it forks its processes"), pytest.mark.slow]

PROCESSES = 8
DEADLINES = {"reading": 10, "writing": 30, "forgetting": 30}  # seconds
IS_LONG = FAULTS > 100  # only then is there time for a suspension that outlasts every deadline
PAUSES = {0.02: 60, 0.3: 35, 4: 4, 35: 1} if IS_LONG else {0.02: 1, 0.3: 1}


class Call(NamedTuple):
    kind: str
    given: object
    outcome: str
    seconds: float = 0


class Worker:
    def __init__(self, store, folder, seed):
        folder.mkdir()
        self.log = folder / "log"
        self.log.touch()
        context = forked.context()
        self.process = context.Process(target=faults_worker.work, args=(store, folder, seed, dict(os.environ)))
        self.process.start()
        self.pauses = []  # each a start and an end
        self._paused = []
        self._entries, self._read = [], 0

    def entries(self):
        """Each is a kind, what was given, and a time."""
        with self.log.open("rb") as file:
            file.seek(self._read)
            *lines, _ = file.read().split(b"\n")
        self._read += sum(len(line) + 1 for line in lines)
        self._entries += map(json.loads, lines)
        return self._entries

    def calls(self):
        """Each with how it ended, and how long it took while this process was not suspended."""
        entries = [each for each in self.entries() if each[0] not in ("warning", "fault")]
        found = []
        for (kind, given, began), (after, _, ended) in zip(entries, [*entries[1:], ("", None, 0)], strict=False):
            paused = sum(max(min(ended, end) - max(began, start), 0) for start, end in self.pauses)
            if kind not in ("done", "refused"):
                outcome = after if after in ("done", "refused") else "cut short"
                found.append(Call(kind, given, outcome, ended - began - paused if outcome != "cut short" else 0))
        return found

    def suspend(self, seconds):
        """With its children, as Ctrl-Z does."""
        self.pauses.append((time.monotonic(), time.monotonic() + seconds))
        (process := psutil.Process(self.process.pid)).suspend()
        self._paused = [process, *process.children(recursive=True)]
        for each in self._paused:
            with suppress(psutil.NoSuchProcess):
                each.suspend()

    def resume_when_due(self):
        """Returns whether it is running."""
        if self._paused and time.monotonic() > self.pauses[-1][1]:
            for each in self._paused:
                with suppress(psutil.NoSuchProcess):
                    each.resume()
            self._paused, self.pauses[-1] = [], (self.pauses[-1][0], time.monotonic())
        return not self._paused

    def builders(self):
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(self.process.pid).children(recursive=True)
        return []

    def kill(self):
        """Returns the builders that it leaves behind."""
        with suppress(psutil.NoSuchProcess):
            psutil.Process(self.process.pid).suspend()
        left = self.builders()
        self.process.kill()
        self.process.join()
        return left


def end(builders):
    """Returns how many were still at work."""
    count = 0
    for builder in builders:
        with suppress(psutil.NoSuchProcess):
            count += builder.status() != psutil.STATUS_ZOMBIE
            builder.kill()
            while builder.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.01)
    return count


def rampage(store, folder, chance):
    """Returns every worker, and how many faults there were of each kind."""
    everyone, orphans, faults = [], [], Counter()

    def start():
        everyone.append(Worker(store, folder / f"worker{len(everyone)}", chance.random()))
        return everyone[-1]

    def logged():
        return sum(len(each.entries()) for each in running)

    def own_faults():
        return Counter(given for each in everyone for kind, given, _ in each.entries() if kind == "fault")

    running = [start() for _ in range(PROCESSES)]
    try:
        while (faults + own_faults()).total() < FAULTS or len(own_faults()) < 2:
            # Waiting for progress, not for a time, keeps the faults spread over the work on a busy machine too.
            goal = logged() + chance.randrange(2, 12)
            while not (awake := [each for each in running if each.resume_when_due()]) or logged() < goal:
                assert not (dead := [each for each in running if not each.process.is_alive()]), dead[0].entries()[-1]
                time.sleep(0.005)
            time.sleep(chance.uniform(0, 0.01))
            building = [each for each in awake if each.builders()]
            victim = chance.choice(building if building and chance.random() < 0.3 else awake)
            if chance.random() < 0.7:
                victim.suspend(*chance.choices(list(PAUSES), list(PAUSES.values())))
                faults["suspension"] += 1
            elif victim in building and chance.random() < 0.4:
                faults["kill of a child"] += end(victim.builders())
            else:
                left = victim.kill()
                running[running.index(victim)] = start()
                orphans += left
                faults["kill with its children" if chance.random() < 0.5 and end(left) else "kill"] += 1
    finally:
        end([*orphans, *(builder for each in running for builder in each.kill())])
    return everyone, faults + own_faults()


def settle(user, calls):
    """The model of what was acknowledged, and of what became of the calls that were cut short."""
    model = Model()
    for kind, given, outcome, _ in calls:
        assert kind != "failure", given
        if kind == "writing":
            held = given if outcome == "done" else user.held(given)
            assert held in ({}, given), "half of a call was kept"
            assert not (held and outcome == "refused"), "a refused write was kept"
            model.entities |= held
        elif kind == "forgetting":
            if outcome == "done" or (outcome == "cut short" and given[1] not in user.held(given[:1])[given[0]]):
                model.forget(*given)
        elif kind == "ingesting":
            if outcome != "done":
                user.kb.ingest(given[0])
            model.documents.update(given[1])
        elif kind == "importing":
            if outcome != "done":
                user.kb.import_store(given[0])
            model.entities |= given[1]
            model.relations.update(map(tuple, given[2]))
    return model


@pytest.mark.compat
@pytest.mark.parametrize("seed", SEEDS)
def test_faults_lose_nothing_hold_up_nobody_and_leave_nothing_behind(seed, store, tmp_path, caplog):
    workers, faults = rampage(store, tmp_path, random.Random(seed))
    calls = [call for worker in workers for call in worker.calls()]
    outcomes = Counter(call.outcome for call in calls)
    longest = {
        kind: round(max((call.seconds for call in calls if call.kind == kind), default=0), 1) for kind in DEADLINES
    }
    print(json.dumps({"faults": faults, "calls": outcomes, "longest": longest}))
    assert outcomes["refused"] < outcomes["done"] / 2
    with User(store) as user:
        model = settle(user, calls)
        assert model.entities and model.documents and model.relations
        user.check(model, cypher=True)
        user.kb.reindex()  # which also waits for any builder
    if IS_LONG:
        assert [kind for kind in DEADLINES if longest[kind] > DEADLINES[kind]] == []
    assert maintenance.doctor(store).ok
    assert list(store.glob("cache/*/scratch/*/")) == []
    assert [len(list(store.glob(f"cache/*/{name}"))) for name in ("snapshots/*", "search/*.sqlite")] == [1, 1]
    # None of these faults is damage, so none costs a rebuild of the index.
    warnings = [text for worker in workers for kind, text, _ in worker.entries() if kind == "warning"]
    assert [each for each in [*warnings, *caplog.messages] if "checksum" in each or "its seal" in each] == []


@pytest.mark.compat
def test_the_comparison_notices_a_lost_write_a_refused_one_and_half_of_a_call(store):
    model, chance = Model(), random.Random(0)
    with User(store) as user:
        user.add(model, chance)
        user.check(model)
        half = {"Missing": ["words"]} | model.entities
        with pytest.raises(AssertionError, match="half of a call"):
            settle(user, [Call("writing", half, "cut short")])
        with pytest.raises(AssertionError, match="a refused write"):
            settle(user, [Call("writing", model.entities, "refused")])
    with closing(sqlite3.connect(store / "journal.sqlite", isolation_level=None)) as connection:
        for table in ("changes", "commits"):
            connection.execute(f"DELETE FROM {table} WHERE position = (SELECT max(position) FROM {table})")
    next(store.glob("cache/*/search/head")).unlink()
    with User(store) as user, pytest.raises(AssertionError):
        user.check(model)
