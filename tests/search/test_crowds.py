"""Many nodes that share a word or a name neither hide the right one nor slow a write."""

import json
import random

import pytest
from support import edges, found, node

import graphkb
from graphkb.model.access import Space
from graphkb.model.keys import Stub
from graphkb.model.rows import Node
from graphkb.operations.edit import targets

pytestmark = pytest.mark.slow

ADVICE = "Free some space on the volume, then start the worker again and look at its log for an hour. " * 9
OLD = {
    "ERR_4012": f"# ERR_4012: disk full\n{ADVICE}",
    "what does ERR_4012 mean?": f"# ERR_4012: disk full\n{ADVICE}",
    "disk full": f"# ERR_4012: disk full\n{ADVICE}",
    "nightly": "Nightly, nightly.",
    "backup job": "When a run is missed, the backup job waits for the next hour and tries the volume again",
    "queue worker": "# The queue and its worker\nOne of each runs on a host.",
    "queue timeout ticket": "Ticket: queue timeout",
}


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Each page is older than 1,300 memories that hold its words."""
    folder = tmp_path_factory.mktemp("crowded")
    (folder / "docs").mkdir()
    for number, text in enumerate(dict.fromkeys(OLD.values())):
        (folder / "docs" / f"{number}.md").write_text(text)
    words = "job saw ERR_4012 at nightly backup of full queue on disk of worker"
    entities = [
        *({"name": f"Run {n}", "observations": [f"{words} {n}, timeout in ticket"]} for n in range(1300)),
        {"name": "Rest", "observations": [f"Filler {n}" for n in range(100)]},
    ]
    lines = (json.dumps({"type": "entity", "entityType": "thing", **each}) for each in entities)
    (folder / "memory.jsonl").write_text("\n".join(lines))
    with graphkb.open(folder / "store", "global") as kb:
        kb.ingest(folder / "docs")
        kb.import_store(folder / "memory.jsonl")
        yield kb


@pytest.mark.parametrize("query", OLD)
def test_the_best_answer_is_found_behind_newer_mentions(crowded, query):
    assert crowded.recall(query).hits[0].text[:20] == OLD[query][:20]


def test_a_long_page_is_found_by_its_title_among_a_few_short_mentions(kb, docs):
    kb.ingest(docs({"a.md": OLD["ERR_4012"]}))
    kb.ingest(docs({f"{number}.txt": f"Saw ERR_4012 in run {number}" for number in range(100)}))
    assert found(kb, "ERR_4012")[0] == node(kb, "a").id


def test_several_common_words_beat_one_rare_one(kb, docs, monkeypatch):
    monkeypatch.setattr("graphkb.store.index.search.SCORED_PASSAGES", 15)
    notes = ["oven timer broken"] + [word for word in ("oven", "timer", "broken") for _ in range(16)] + ["monday"] * 12
    kb.ingest(docs({f"{number}.txt": f"{text} again" for number, text in enumerate(notes)}))
    assert kb.recall("oven timer broken monday").hits[0].text == "oven timer broken again"


@pytest.mark.parametrize("name", ["{}.md", "{}/note.md"])
@pytest.mark.parametrize("newcomer", ["last", "-first"])
def test_one_more_note_with_a_shared_heading_takes_work_in_proportion(kb, docs, monkeypatch, name, newcomer):
    notes, compared, ends_path = 60, [], targets.ends_path
    kb.ingest(docs({name.format(number): "# Daily\nSee [[Daily]]" for number in range(notes)}))
    monkeypatch.setattr(targets, "ends_path", lambda *pair: compared.append(pair) or ends_path(*pair))
    kb.ingest(docs({name.format(newcomer): "# Daily\nSee [[Daily]]"}))
    assert (len(compared) < 6 * notes, len(edges(kb))) == (True, notes + 1)
    first = node(kb, name.format("-first" if newcomer == "-first" else 0))
    assert len([link for link in first.links if link.direction == "in"]) + first.omitted.get("links", 0) == notes


def test_sorting_namesakes_out_beforehand_changes_no_choice():
    chance, spaces = random.Random(2), [Space("shop", "default"), Space("global", "default")]
    for _ in range(30):
        nodes = [
            Node(
                id=f"d_{number}",
                space=chance.choice(spaces),
                title=chance.choice(["Daily", "daily", "Other"]),
                path="/".join(
                    ["", *chance.choices("ab", k=chance.randint(0, 2)), chance.choice(["daily.md", f"{number}.md"])]
                ),
            )
            for number in range(20)
        ]
        entries = [Stub.of(each) for each in nodes]
        namesakes = targets.Namesakes("Daily", entries)
        chosen = [namesakes.choose(each) for each in nodes]
        assert chosen == [targets.choose("Daily", each, entries) for each in nodes]
        assert not any(targets.is_outranked(each, entries) for each in chosen if not each.path.endswith("daily.md"))
