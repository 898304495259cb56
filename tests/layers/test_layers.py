"""The rules of the layers, and consolidation."""

import pytest
from layer_support import card, configure
from support import command, memory_texts, run

import graphkb
from graphkb.layers import consolidate, entries, write
from graphkb.layers.model import Card
from graphkb.layers.rules import filing, importance, queries, wording

STORY = "The till crashed at noon. It was busy. Customers queued. It was fixed by a restart."


@pytest.fixture
def put(kb, clock):
    """Stores an entry in the project `shop`, as a server does."""
    configure("consolidation: {auto: false}")

    def workspace(scope):
        return kb._workspace.as_(project="shop" if scope == "project" else "global")

    def store(title, what=None, layer="working", scope="project", **labels):
        text = card(title, what or f"Notes on {title}", **labels) if what or labels else title
        outcome = write.store(workspace(scope), text, layer=layer)
        assert outcome.is_stored, outcome
        consolidate.when_due(workspace(scope), outcome.entry.node.id)

    def layers(scope="project"):
        view = workspace(scope).read()
        return {each.card.title: each.node.layer for each in entries.listed(view, view.caller.project)}

    store.layers = layers
    return store


def state(kb):
    return kb.cypher("MATCH (m:Memory) RETURN m.id, m.layer, m.text ORDER BY m.id").rows


@pytest.mark.parametrize(
    ("text", "layer", "file"),
    [
        ("Always run the linter before a commit.", "procedures", "code-style.md"),
        ("To release, tag the commit and push it.", "procedures", "workflows.md"),
        ("If the queue backs up, restart the worker.", "procedures", "general.md"),
        ("Found that the cache leaks handles.", "episodes", "1970-01-01.md"),
        ("When the queue backed up, we crashed.", "episodes", "1970-01-01.md"),
        ("We chose SQLite because it must work offline.", "facts", "technology.md"),
        ("The design is a monolith.", "facts", "architecture.md"),
        ("Noor owns onboarding.", "facts", "team.md"),
        ("The till prints two copies.", "facts", "general.md"),
        ("I must finish the form", "working", "session.md"),
        ("Should we move to Bun?", "working", "session.md"),
        ("Working on the form, which is half done", "working", "session.md"),
    ],
)
def test_wording_suggests_a_layer_and_a_file(text, layer, file):
    read = entries.read(text)[0]
    tags = filing.tags(read)
    assert filing.layer(read, importance.score(read, tags)) == layer
    assert filing.file(read, layer, tags, 0) == file


@pytest.mark.parametrize(
    ("signal", "what", "fields"),
    [
        ("decision", "We decided on blue shelves", {}),
        ("emphasis", "Blue shelves are critical", {}),
        ("code", "Shelves are `blue`", {}),
        ("depth", "Shelves are MDF, PVC or OSB", {}),
        ("novelty", "Shelves are blue inside", {}),
        ("sentiment", "Blue shelves broke", {}),
        ("conversation", "From now on shelves are blue", {}),
        ("question", "Are shelves blue?", {}),
        ("structure", "Shelves are blue", {"rejected": "red"}),
    ],
)
def test_each_signal_raises_the_importance(signal, what, fields):
    plain, marked, tags = Card("", "Shelves are blue"), Card("", what, fields), ["shelves", "blue"]
    assert importance.signals(marked, tags)[signal] > importance.signals(plain, tags)[signal]
    assert importance.score(marked, tags) > importance.score(plain, tags) > 0.15


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("OK, where were we?", "continuation"),
        ("continue with the booking form", "continuation"),
        ("printer rolls", "keywords"),
        ("What are the steps to release?", "procedural"),
        ("Write a migration for the ledger", "procedural"),
        ("Which build server do we use?", "fact"),
        ("Why do uploads resume so slowly?", "fact"),
        ("What did I say about rolls?", "deep recall"),
        ("Compare the till with the web shop", "complex"),
    ],
)
def test_queries_are_classed(query, name):
    assert queries.classify(query).name == name


@pytest.mark.parametrize(
    ("text", "two"),
    [
        ("Use v1.2, e.g. in main.py. Then rest! More.", "Use v1.2, e.g. in main.py. Then rest!"),
        ("止まった。再起動した。直った。", "止まった。再起動した。"),
        ("1. Stop it\n2. Start it\n3. Wait", "1. Stop it\n2. Start it"),
    ],
)
def test_sentences_end_only_where_they_end(text, two):
    assert wording.sentences(text, 2) == two


def test_clauses_are_lifted_from_a_problem():
    text = "A bug in auth.py ended sessions early; the root cause was clock skew. The fix was a leeway of 1.5 s."
    assert entries.read(text)[0].fields == {"fix": "a leeway of 1.5 s", "root-cause": "clock skew", "file": "auth.py"}


@pytest.mark.slow
def test_a_run_is_one_commit_and_is_undone_whole(put, kb, clock):
    kb.remember("A task without a layer", type="task")
    put("stale", importance=0.2)
    put("weighty", importance=0.9, scope="global")
    put(STORY, layer="episodes")
    put("grave", STORY.replace("till", "web shop"), "episodes", importance=0.6)
    clock.advance(40)
    before, journal = state(kb), kb._workspace.store.journal
    commits = len(list(journal.commits(kb.status().changes)))
    planned = kb.consolidate("all", dry_run=True)
    assert state(kb) == before
    done = kb.consolidate("all")
    assert (done.pruned, done.promoted, done.compacted, done.details) == (1, 1, 1, planned.details)
    assert len(list(journal.commits(kb.status().changes))) == commits + 1
    assert "A task without a layer" in memory_texts(kb)
    (short,) = kb.recall("restart noon till", limit=1).hits
    assert ("- **fix**: a restart" in short.text, "queued" in short.text) == (True, False)
    assert kb.consolidate("all").details == []
    assert len(kb.consolidate(undo=True, dry_run=True).details) == len(kb.consolidate(undo=True).details) == 3
    assert state(kb) == before
    assert kb.consolidate(undo=True).notes == ["There is no consolidation to undo."]


@pytest.mark.slow
def test_each_memory_can_be_restored_alone(put, kb, clock):
    put("stale", importance=0.2)
    put("weighty", importance=0.9)
    put(STORY, layer="episodes")
    clock.advance(40)
    before = state(kb)
    details = kb.consolidate().details
    assert len(details) == 3
    for each in details:
        kb.update(each.id, restore=each.version)
    assert state(kb) == before


def test_undo_goes_back_run_by_run_and_keeps_later_edits(put, kb, clock):
    put("stale", importance=0.2)
    put(STORY, layer="episodes")
    clock.advance(8)
    kb.consolidate()
    clock.advance(30)
    (compacted,) = kb.consolidate().details
    kb.update(compacted.id, "The till lost power")
    assert compacted.id in kb.consolidate(undo=True).notes[0]
    assert kb.consolidate(undo=True).pruned == 1
    assert put.layers() == {"stale": "working", "The till lost power": "episodes"}


def test_the_least_important_leave_a_full_working_layer(put, kb):
    configure("working: {max_entries: 1}", "shop")
    for title, weight in (("apples", 0.55), ("bolts", 0.65), ("chains", 0.3)):
        put(title, importance=weight)
    kb.consolidate()
    assert put.layers() == {"apples": "facts", "bolts": "working"}


def test_automatic_runs_follow_writes_at_intervals_and_respect_an_undo(put, kb, clock):
    put("apples", created="2026-01-01")
    put("elsewhere", created="2026-01-01", scope="global")
    configure("consolidation: {auto: true}")
    put("bolts", created="2026-01-01")
    put("chains", created="2026-03-04")
    assert (set(put.layers()), set(put.layers("global"))) == ({"bolts", "chains"}, {"elsewhere"})
    assert kb.status().layers["shop"].last_consolidation.automatic
    kb.consolidate(undo=True)
    clock.advance(1)
    put("drills", created="2026-03-05")
    assert set(put.layers()) == {"apples", "chains", "drills"}
    assert kb.consolidate().pruned == 1


@pytest.mark.parametrize("yaml", ["working: {decay_threshold_days: soon}", "working: [", "just words"])
def test_faulty_settings_are_reported_and_stop_automatic_runs(put, caplog, yaml):
    put("apples", created="2026-01-01")
    configure(yaml)
    put("bolts", created="2026-03-04")
    assert "memorykit.yaml" in caplog.text
    assert set(put.layers()) == {"apples", "bolts"}


def test_an_unknown_scope_is_refused(kb):
    with pytest.raises(graphkb.Error, match="Give project, global or all"):
        kb.consolidate("everything")


@pytest.mark.slow
def test_the_commands_consolidate_and_show_it(put):
    put("apples", created="2020-01-01")
    put("The till is blue.", layer="facts")
    env = {"MEMORYKIT_PROJECT": "shop"}
    assert (
        b"would consolidate shop: pruned 1, promoted 0, compacted 0" in run("consolidate", "--dry-run", env=env).stdout
    )
    assert command("consolidate", env=env)["pruned"] == 1
    shown = run("status").stdout.decode()
    assert "shop: working 0 (0 chars), facts 1 (17 chars)" in shown
    assert "Z, pruned 1, promoted 0, compacted 0" in shown
    assert b"Undid shop: pruned 1" in run("consolidate", "--undo", env=env).stdout
    assert run("consolidate", "--undo", env=env).stdout.strip() == b"There is no consolidation to undo."
