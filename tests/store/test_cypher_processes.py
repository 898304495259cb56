"""The processes that run users' Cypher: when they start and end, and what a bad query costs."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from support import command, eventually

import graphkb
from graphkb.store.user_cypher import sandbox

pytestmark = [pytest.mark.storage, pytest.mark.slow]

COUNT = "MATCH (n) RETURN count(*)"
RUNAWAY = "MATCH (a), (b), (c), (d), (e) WHERE a.id + b.id + c.id = d.id + e.id RETURN count(*)"


@pytest.fixture
def crowded(kb):
    kb.remember("Note", about=[f"E{number}" for number in range(200)])
    assert kb.cypher(COUNT).rows == [[201]]
    return kb


def children(store, parent=None):
    found = []
    for child in psutil.Process(parent).children():
        with suppress(psutil.Error):
            found += [child] * ({sandbox.CHILD, str(store / "journal.sqlite")} <= set(child.cmdline()))
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def start_runaway(pool, kb):
    job = pool.submit(kb.cypher, RUNAWAY)
    assert eventually(lambda: any(each.running_since for each in list(kb._workspace.store.components.sandboxes._all)))
    return job


def test_one_process_serves_through_writes_and_mistakes_until_the_store_is_closed(kb, store):
    assert kb.cypher(COUNT).rows == [[0]]
    (child,) = children(store)
    note = command("remember", "From another process", "--project", "shop")
    for mistake in ("MATCH (n", "MATCH (n:Person) RETURN n", "MATCH (n) RETURN n.version / 0"):
        with pytest.raises(graphkb.QueryError):
            kb.cypher(mistake)
        assert kb.cypher(COUNT).rows == [[1]]
    kb.forget(note["id"])
    assert (kb.cypher(COUNT).rows, children(store)) == ([[0]], [child])
    kb.close()
    assert (child.is_running(), list(store.glob("cache/*/scratch/*"))) == (False, [])


def test_there_are_only_a_few_and_each_holds_its_own_callers_rows(kb, store, monkeypatch):
    monkeypatch.setattr(sandbox, "MOST_SANDBOXES", 2)
    for name in "abc":
        kb.in_project(name).remember(name)
    for name in "abcba":
        assert kb.in_project(name).cypher("MATCH (n) RETURN n.text").rows == [[name]]
    assert len(children(store)) == 2


def test_an_idle_process_goes(kb, store, monkeypatch):
    kb.cypher(COUNT)
    (child,) = children(store)
    monkeypatch.setattr(sandbox, "IDLE_SECONDS", 0.05)
    kb.cypher(COUNT)
    assert eventually(lambda: not child.is_running())
    assert kb.cypher(COUNT).rows == [[0]]


def test_a_process_that_died_between_queries_is_replaced(crowded, store):
    children(store)[0].kill()
    assert crowded.cypher(COUNT).rows == [[201]]


@pytest.mark.parametrize("then", ["input()", f"kb.cypher({RUNAWAY!r})"], ids=["idle", "busy"])
def test_a_process_goes_when_its_parent_is_killed(crowded, store, then):
    script = f"""
import graphkb.store.user_cypher.sandbox
graphkb.store.user_cypher.sandbox.DEADLINE_SECONDS = 600
kb = graphkb.open(project='shop'); kb.cypher('RETURN 1'); print(flush=True); {then}"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        (child,) = children(store, parent.pid)
        used = child.cpu_times().user
        assert then == "input()" or eventually(lambda: child.cpu_times().user > used + 0.1)
        parent.kill()
    assert eventually(lambda: has_ended(child))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_leaves_its_parents_process_alone(crowded, store):
    script = f"""
import graphkb, os, psutil
kb = graphkb.open(project='shop'); kb.cypher('RETURN 1'); before = psutil.Process().children()
if not os.fork():
    print(kb.cypher({COUNT!r}).rows, len(psutil.Process().children())); raise SystemExit
os.wait(); print(kb.cypher('RETURN 2').rows, psutil.Process().children() == before)"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert done.stdout.splitlines() == ["[[201]] 1", "[[2]] True"]


def test_a_runaway_query_is_stopped_and_the_graph_stays_loaded(crowded, store, monkeypatch):
    before = children(store)
    with monkeypatch.context() as patch:
        patch.setattr(sandbox, "DEADLINE_SECONDS", 0.5)
        patch.setattr(sandbox, "GRACE_SECONDS", 60)
        with pytest.raises(graphkb.QueryError, match=r"stopped after 0\.5 seconds"):
            crowded.cypher(RUNAWAY)
    assert (crowded.cypher(COUNT).rows, children(store)) == ([[201]], before)


def test_an_engine_that_does_not_stop_is_killed(crowded, store, monkeypatch):
    (child,) = children(store)
    monkeypatch.setattr(sandbox, "DEADLINE_SECONDS", 1)
    with ThreadPoolExecutor() as pool, pytest.raises(graphkb.QueryError, match="stopped after 1 seconds"):
        job = start_runaway(pool, crowded)
        child.suspend()
        job.result()
    assert (child.is_running(), crowded.cypher(COUNT).rows) == (False, [[201]])


def test_a_slow_query_holds_up_no_other_and_its_crash_costs_only_itself(crowded, store, monkeypatch):
    monkeypatch.setattr(sandbox, "DEADLINE_SECONDS", 600)
    (child,) = children(store)
    with ThreadPoolExecutor() as pool:
        job = start_runaway(pool, crowded)
        assert (crowded.cypher(COUNT).rows, job.done()) == ([[201]], False)
        child.kill()
        with pytest.raises(graphkb.QueryError, match="crashed"):
            job.result()
    assert crowded.remember("Still here").status == "stored"
    assert crowded.cypher(COUNT).rows == [[202]]


def test_a_query_that_runs_out_of_memory_costs_only_itself(crowded):
    with pytest.raises(graphkb.QueryError, match=r"out of memory|stopped after"):
        crowded.cypher("UNWIND range(1, 5000) AS a UNWIND range(1, 5000) AS b RETURN repeat(string(a + b), 5000)")
    assert crowded.cypher(COUNT).rows == [[201]]


def test_closing_the_store_ends_a_query(crowded, store, monkeypatch):
    monkeypatch.setattr(sandbox, "DEADLINE_SECONDS", 600)
    with ThreadPoolExecutor() as pool:
        job = start_runaway(pool, crowded)
        crowded.close()
        with pytest.raises(graphkb.StorageError, match="closed"):
            job.result()
    assert children(store) == []


def test_threads_each_see_their_own_writes(kb):
    def work(name):
        seen = []
        for number in range(6):
            text = f"{name} {number}"
            stored = kb.remember(text, tags=[name], force=True)
            seen.append(kb.cypher("tagged", {"tag": name}).node_ids() == [stored.id])
            kb.forget(stored.id)
        return seen

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(work, "abcd")) == [[True] * 6] * 4
