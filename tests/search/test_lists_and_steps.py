import pytest
from support import found

import graphkb

pytestmark = pytest.mark.storage


def listed(kb, query="", **filters):
    return {hit.id for hit in kb.recall(query, **filters).hits}


def test_a_list_has_all_that_passes_whatever_the_words(kb):
    tasks = [kb.remember(f"Paint room {number}", type="Task", force=True).id for number in range(14)]
    kb.remember("The paint is open to the air", type="fact")
    kb.update(tasks[0], status="done"), kb.update(tasks[1], status="blocked")
    assert listed(kb, "what is left for me?", type="task", status="open") == listed(kb, status="open") == set(tasks[1:])
    assert (listed(kb, status="Done"), len(listed(kb, type="task", limit=3))) == ({tasks[0]}, 3)


def test_about_takes_what_is_filed_under_a_subject_and_what_mentions_it(kb):
    filed = kb.remember("We renew yearly", about="Kestrel", type="decision")
    mentioning = kb.remember("We bill Kestrel in euros", type="decision")
    kb.remember("We bill Osprey in pounds", type="decision"), kb.remember("Kestrel has forty staff")
    assert listed(kb, type="decision", about="kestrel") == {filed.id, mentioning.id}
    assert len(listed(kb, about="Osprey")) == 1 and listed(kb, about=["Osprey", "Kestrel"]) == set()


def test_all_projects_are_the_callers_own(store):
    with graphkb.open(store, "shop", agent="ada") as kb, graphkb.open(store, "garden", agent="bo") as other:
        kb.remember("Order flour", type="task"), kb.in_project("garden").remember("Order seeds", type="task")
        other.remember("Order nothing", type="task")
        hits = kb.recall("order", all_projects=True).hits
    assert {hit.text: hit.project for hit in hits} == {"Order flour": "shop", "Order seeds": "garden"}


def test_the_overview_has_rules_preferences_pinned_memories_and_the_last_note_whole(kb, clock):
    long = "Before a release, " + ", ".join(f"check part {number}" for number in range(30))
    kb.remember(long, type="rule"), kb.in_project("global").remember("Answers are to be short", type="preference")
    pinned = kb.remember("The demo is on the ninth", pinned=True)
    kb.remember("Old rules bore us", type="rule", pinned=False), kb.remember("The sky is blue")
    kb.remember("Shipped the parser", type="event", created_at="2026-01-05")
    kb.remember(f"Stopped halfway. {long}", type="event", force=True)
    overview = kb.overview()
    assert [each.text for each in overview.pinned] == [long, "Answers are to be short", "The demo is on the ninth"]
    assert overview.last_note.text == f"Stopped halfway. {long}"
    kb.update(pinned.id, pinned=False)
    assert len(kb.overview().pinned) == 2
    assert "did not fit: 1" in kb.overview(max_tokens=150).note


def test_an_answer_in_two_memories_brings_both(kb):
    owner = kb.remember("Tomasz maintains the proxy support")
    home = kb.remember("Tomasz lives in Warsaw")
    kb.remember("Lena lives in Lisbon")
    assert [(hit.id, hit.via) for hit in kb.recall("who maintains the proxy?").hits] == [
        (owner.id, ""),
        (home.id, owner.id),
    ]
    assert found(kb, "proxy") == [owner.id]


def test_a_page_brings_the_page_that_it_names(kb, docs):
    pages = {"a.md": "# Winter Light\nA film directed by Odile Marsh.", "b.md": "# Odile Marsh\nBorn in Ghent."}
    kb.ingest(docs(pages | {"c.md": "# Ghent\nA city."}))
    first, second = kb.recall("who directed Winter Light?").hits
    assert (second.title, second.via) == ("Odile Marsh", first.id)


@pytest.mark.parametrize("question", ["Where did we leave off?", "what was I working on?", "where were we"])
def test_where_the_work_stood_is_the_last_sitting(kb, clock, question):
    kb.remember("Redirects are off when we leave the host")
    clock.advance(3)
    last = kb.remember("The parser is half done", type="event")
    clock.advance(9)
    assert found(kb, question)[0] == last.id


@pytest.mark.slow
@pytest.mark.parametrize(
    ("question", "is_weak"),
    [
        ("What is Omar's phone number?", True),
        ("What did we decide about HTTP/3?", True),
        ("When does Lena's passport expire?", True),
        ("When does Omar's passport expire?", False),
        ("What did we decide about HTTP/2?", False),
    ],
)
def test_a_hit_that_is_close_but_about_something_else_is_called_weak(model, kb, question, is_weak):
    for text in ("Omar prefers email to chat", "We decided that HTTP/2 stays opt-in", "Omar's passport expires in May"):
        kb.remember(text)
    kb.remember("Lena runs the releases")
    assert ("weak" in kb.recall(question).note) == is_weak
