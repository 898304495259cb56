"""Facts that change: what a write is shown, what comes with a hit, and the past."""

import pytest
from support import found, texts

pytestmark = pytest.mark.storage

CHANGES = [
    ("Priya owns the billing code", "Priya left; Jonas has taken over billing", "who looks after billing?"),
    ("Use respx to mock HTTP in tests", "Dropping respx, as it lags behind our client", "how do we mock HTTP?"),
    ("The nursery closes at six", "Pick-up at the nursery is by 17:30 from next week", "when does nursery end?"),
]


@pytest.mark.slow
@pytest.mark.parametrize(("old", "new", "question"), CHANGES)
def test_a_reworded_change_is_shown_its_fact_and_then_comes_with_it(model, kb, old, new, question):
    for text in ("The office plants are watered on Mondays", "Invoices are paid within thirty days"):
        kb.remember(text)
    stale = kb.remember(old)
    fresh = kb.remember(new)
    assert [(each.id, each.text) for each in fresh.related] == [(stale.id, old)]
    assert kb.remember("Lunch is free on Fridays").related == []
    hits = {hit.id: hit for hit in kb.recall(question).hits[:3]}
    assert hits[stale.id].later == [fresh.id] and hits[fresh.id].later == []

    settled = kb.remember(new, replaces=stale.id)
    assert (settled.id, settled.retired, settled.related) == (fresh.id, [stale.id], [])
    assert stale.id not in found(kb, question) and kb.recall(question).hits[0].replaces == [stale.id]


@pytest.mark.slow
def test_one_that_announces_the_change_goes_above_the_older(model, kb):
    old, new = kb.remember("Use respx to mock HTTP in tests"), kb.remember("Dropping respx; we use a local server")
    assert found(kb, "how do we mock HTTP?")[:2] == [new.id, old.id]


def test_a_short_reply_holds_no_hit_without_its_later_one(kb):
    old = kb.remember("The staging cluster runs in Frankfurt")
    kb.remember("A sausage from Frankfurt is on the menu")
    new = kb.remember("The staging cluster has moved to Dublin")
    hits = kb.recall("staging Frankfurt", 2).hits
    assert {hit.id: hit.later for hit in hits} == {old.id: [new.id], new.id: []}


def test_an_update_is_checked_like_a_new_write(kb):
    first, second = kb.remember("The gateway listens on port 80"), kb.remember("Lunch is at noon")
    reply = kb.update(second.id, "The gateway listens on port 443")
    assert [each.id for each in reply.conflicts] == [each.id for each in reply.related] == [first.id]
    assert len(kb.lint().conflicts) == 1


def test_a_correction_is_found_by_what_it_corrects_while_that_is_kept(kb):
    old = kb.remember("Cello is on Wednesdays at 16:30")
    new = kb.remember("The teacher can only do Mondays", replaces=old.id)
    assert (found(kb, "cello"), found(kb, "16:30")) == ([new.id], [])
    kb.purge([old.id])
    assert found(kb, "cello") == []


@pytest.fixture
def rents(kb, clock):
    ids = []
    for day, amount in (("2025-01-10", 800), ("2025-06-01", 850), ("2026-02-01", 900)):
        ids.append(kb.remember(f"The rent is {amount} euros", created_at=day, replaces=ids[-1:]).id)
    kb.forget(kb.remember("The rent is paid in cash", created_at="2025-02-01").id)
    return ids


def test_the_past_says_what_it_was_and_until_when(kb, rents):
    assert found(kb, "rent") == rents[2:]
    hits = {hit.id: (hit.replaced_by, hit.until) for hit in kb.recall("rent", past=True).hits}
    assert hits == {rents[0]: (rents[1], "2025-06-01"), rents[1]: (rents[2], "2026-02-01"), rents[2]: ("", "")}


@pytest.mark.parametrize(
    ("time", "amounts"), [("2025-03", [800]), ("July 2025", [850]), ("2026-02-20", [900]), ("2024-12-31", [])]
)
def test_as_of_goes_by_the_memories_own_dates(kb, rents, time, amounts):
    assert [hit.text for hit in kb.recall("rent", as_of=time).hits] == [f"The rent is {each} euros" for each in amounts]


def test_the_past_has_the_wording_before_an_edit(kb, clock):
    note = kb.remember("The rent is 800 euros")
    clock.advance(30)
    kb.update(note.id, "The rent is 900 euros")
    assert [(hit.text[-9:], hit.until) for hit in kb.recall("rent", past=True).hits] == [
        ("900 euros", ""),
        ("800 euros", "2026-04-03"),
    ]
    assert [hit.text for hit in kb.recall("rent", as_of="2026-03-10").hits] == ["The rent is 800 euros"]


def test_replacement_is_an_edge(kb, rents):
    edges = kb.cypher("MATCH (a)-[:REPLACES]->(b:Replaced) RETURN label(a), a.id, b.id ORDER BY label(a)").rows
    assert edges == [["Memory", rents[2], rents[1]], ["Replaced", rents[1], rents[0]]]
    assert kb.cypher("MATCH (m:Memory) RETURN m.id").rows == [rents[2:]]
    assert kb.open_nodes(rents[2:]).nodes[0].replaces == [rents[1]]
    assert texts(kb, "cash") == []


@pytest.mark.parametrize(
    ("text", "type", "status"),
    [
        ("The cleaner comes tomorrow", None, "stored"),
        ("Paid the rent today", None, "stored"),
        ("I am on call this week", None, "stored"),
        ("Had a migraine", "event", "stored"),
        ("The cleaner comes on Mondays", None, "duplicate"),
        ("The lease ends on 3 June 2027", None, "duplicate"),
    ],
)
def test_the_same_words_on_another_day_are_news_if_they_count_from_that_day(kb, clock, text, type, status):
    kb.remember(text, type=type)
    assert kb.remember(text, type=type).status == "duplicate"
    clock.advance(30)
    assert kb.remember(text, type=type).status == status
    assert kb.lint().duplicates == []


@pytest.mark.parametrize("at_once", [False, True])
def test_a_fact_that_changes_back_holds_from_then(kb, clock, at_once):
    first = kb.remember("Parking is on level 2", tags=["car"])
    clock.advance(30)
    other = kb.remember("Parking is on level 3")
    clock.advance(60)
    back = kb.remember("Parking is on level 2", replaces=other.id if at_once else None)
    assert back.status == "stored" and first.id in back.retired
    assert {hit.id: (hit.later, hit.tags) for hit in kb.recall("parking").hits}[back.id] == ([], ["car"])
    assert kb.remember("Parking is on level 2", replaces=other.id).id == back.id
    assert found(kb, "parking") == [back.id]
    then = {hit.id: hit.later for hit in kb.recall("parking", as_of="2026-05").hits}
    assert then == {first.id: [other.id], other.id: []}


def test_a_repeat_says_that_it_keeps_its_source(kb):
    kb.remember("Use pnpm here", source="https://example.org/a")
    assert kb.remember("Use pnpm here", source="https://example.org/a").notes == []
    assert "example.org/a" in kb.remember("Use pnpm here", source="https://example.org/b").notes[0]


def test_a_related_memory_names_its_subject_if_that_is_another(kb):
    kb.remember("Invoices are due in 30 days", about=["Acme"])
    assert [each.about for each in kb.remember("Invoices are due in 45 days", about=["Acme"]).related] == [[]]
    assert {*kb.remember("Invoices are due in 60 days", about=["Globex"]).related[0].about} == {"Acme"}


def test_a_question_about_a_time_before_a_replacement_points_to_as_of(kb, rents):
    assert "as_of" in kb.recall("what was the rent in July 2025?").note
    assert "as_of" not in kb.recall("what was the rent in February 2026?").note + kb.recall("rent").note


def test_as_of_goes_by_the_status_of_that_time(kb, clock):
    task = kb.remember("Renew the certificate", type="task")
    clock.advance(60)
    kb.update(task.id, status="done")

    def listed(status, time):
        reply = kb.recall(type="task", status=status, as_of=time)
        return [(hit.id, hit.until) for hit in reply.hits], reply.omitted

    assert (listed("open", "2026-04"), listed("done", "2026-04")) == (([(task.id, "2026-05-03")], 0), ([], 0))
    assert (listed("open", "2026-06"), listed("done", "2026-06")) == (([], 0), ([(task.id, "")], 0))


def test_a_backdated_correction_is_not_outdated_by_what_it_replaced(kb):
    old = kb.remember("Standup is at 9:00", created_at="2026-02-01")
    new = kb.remember("Standup is at 10:00", created_at="2026-01-01", replaces=old.id)
    assert {hit.id: hit.later for hit in kb.recall("standup", past=True).hits} == {old.id: [], new.id: []}


def test_an_update_into_a_repeat_says_so(kb):
    first, second = kb.remember("The gateway listens on port 80"), kb.remember("Lunch is at noon")
    assert f"{first.id} says the same" in kb.update(second.id, "The gateway listens on port 80").notes[0]
    kb.lint(fix=True)
    assert len(found(kb, "gateway")) == 1


def test_a_related_memory_names_no_forgotten_subject(kb):
    kb.remember("Invoices are due in 30 days", about=["Acme", "Initech"])
    kb.forget("Initech")
    assert [each.about for each in kb.remember("Invoices are due in 60 days", about=["Globex"]).related] == [["Acme"]]
