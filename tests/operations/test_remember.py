import pytest
from support import edges, found, memory_texts, node

import graphkb


def test_a_memory_keeps_its_text_exactly_with_its_details(kb, clock):
    text = '  Line one\r\n\t"two" \\ \0 缓存 😀 '
    stored = kb.remember(
        text, about=["Orla"], tags=["eu"], type="fact", session="s1", created_at="2025-01-02T03:04+02:00"
    )
    assert (stored.status, stored.conflicts, stored.similar) == ("stored", [], [])
    assert node(kb, stored.id).model_dump(exclude_defaults=True) == {
        "id": stored.id,
        "kind": "memory",
        "text": text,
        "type": "fact",
        "tags": ["eu"],
        "about": ["Orla"],
        "session": "s1",
        "project": "shop",
        "author": "default",
        "version": 1,
        "created_at": "2025-01-02T01:04:00Z",
    }


def test_an_exact_repeat_returns_the_existing_id_and_adds_what_is_new(kb):
    first = kb.remember("Invoices go out monthly", tags=["billing"], expires="1d")
    assert kb.remember("Invoices go out monthly", expires="1h").id == first.id
    assert node(kb, first.id).version == 1
    again = kb.remember("Invoices go out monthly\n", about=["Billing"], tags=["eu"])
    assert (again.id, again.status) == (first.id, "duplicate")
    kept = node(kb, first.id)
    assert (kept.tags, kept.about, kept.expires_at) == (["billing", "eu"], ["Billing"], "")


def test_the_same_words_about_someone_else_are_another_fact(kb):
    orla, piet = kb.remember("Prefers tea", about="Orla"), kb.remember("Prefers tea", about="Piet")
    assert (piet.status, piet.similar) == ("stored", [])
    kb.forget([orla.id])
    assert [each.text for each in node(kb, "Piet").memories] == ["Prefers tea"]


def test_a_repeat_of_something_forgotten_or_in_another_project_is_stored(kb):
    first = kb.remember("Invoices go out monthly")
    assert kb.in_project("other").remember("Invoices go out monthly").status == "stored"
    kb.forget(first.id)
    assert kb.remember("Invoices go out monthly").status == "stored"


def test_a_closed_task_and_an_event_on_another_day_can_recur(kb):
    kb.update(kb.remember("Renew the certificate", type="task").id, status="done")
    kb.remember("Deployed", created_at="2026-01-05")
    again = [kb.remember("Renew the certificate", type="task"), kb.remember("Deployed", created_at="2026-01-09")]
    assert [(each.status, each.similar) for each in again] == [("stored", [])] * 2
    assert kb.remember("Deployed", created_at="2026-01-09").id == again[1].id
    assert "update(expires)" in kb.remember("Deployed", expires="1d").notes[0]


def test_a_global_fact_that_is_corrected_from_a_project_stays_global(kb):
    old = kb.in_project("global").remember("I prefer tabs")
    new = kb.remember("I prefer spaces", replaces=old.id, key="k")
    assert found(kb.in_project("other"), "prefer") == [new.id]
    assert kb.remember("I prefer spaces", replaces=old.id, key="k", force=True).id == new.id


def test_force_stores_a_repeat_and_an_exact_name(kb):
    first = kb.remember("Ships in May", about="IT")
    forced = kb.remember("Ships in May", about=["IT", "it"], force=True)
    assert (forced.status, [each.id for each in forced.similar]) == ("stored", [first.id])
    assert node(kb, forced.id).about == ["IT", "it"]


def test_a_retry_with_the_same_key_stores_nothing_twice(kb, store):
    first = kb.remember("Paid invoice 17", key="call-1", force=True)
    kb.update(first.id, "Paid invoice 17 in full")
    with graphkb.open(store, "shop") as later:
        retry = later.remember("Paid invoice 17", key="call-1", force=True)
        assert (retry.id, retry.status, retry.notes) == (first.id, "duplicate", [])
        later.forget(first.id)
        assert later.remember("Paid invoice 17", key="call-1").id == first.id
    assert memory_texts(kb) == []


def test_a_key_that_is_reused_for_other_text_says_that_it_stored_nothing(kb):
    kb.remember("Paid invoice 17", key="call-1")
    assert "NOT stored" in kb.remember("Something else", key="call-1").notes[0]
    assert memory_texts(kb) == ["Paid invoice 17"]


@pytest.mark.slow
def test_replaces_retires_the_old_fact_everywhere(kb):
    old = kb.remember("The broker is NATS, see [[Queue]]", about=["Queue"], tags=["infra"], type="decision")
    new = kb.remember("We moved to Pulsar", replaces=old.id)
    assert found(kb, "NATS") == [new.id]
    assert [each.id for each in node(kb, "Queue").memories] == [new.id]
    assert edges(kb) == [("We moved to Pulsar", "about", "Queue")]
    assert (node(kb, new.id).tags, node(kb, new.id).type) == (["infra"], "decision")
    assert kb.overview().counts["memories"] == 1
    assert kb.cypher("MATCH (m:Memory) RETURN m.id").rows == [[new.id]]
    opened = kb.open_nodes([old.id])
    assert opened.missing == [old.id]
    assert f"replaced by {new.id}" in opened.notes[0]


def test_a_replacement_can_be_retried_but_not_made_twice(kb):
    old = kb.remember("The port is 80")
    new = kb.remember("The port is 443", replaces=old.id)
    assert kb.remember("The port is 443", replaces=old.id).id == new.id
    with pytest.raises(graphkb.NotFound, match=f"replaced by {new.id}"):
        kb.remember("The port is 8443", about="Proxy", replaces=old.id)
    assert kb.overview().counts | {"memories": 1, "entities": 0} == kb.overview().counts


def test_a_memory_that_replaces_itself_stays(kb):
    first = kb.remember("The port is 80")
    assert kb.remember("The port is 80", replaces=first.id).id == first.id
    assert found(kb, "port") == [first.id]


@pytest.mark.parametrize(
    ("existing", "written"),
    [("Kubernetes", "Kuberntes"), ("Postgres", "Bostgres"), ("Project Heron", "Heron"), ("Orla Byrne", "Byrne Orla")],
)
def test_a_near_miss_entity_name_is_pointed_out(kb, existing, written):
    kb.remember("One", about=[existing, *(f"Filler {letter * 5}" for letter in "abcdefghijklmnopqrstuvwxyz")])
    (note,) = kb.remember("Two", about=[written]).notes
    assert repr(existing) in note


@pytest.mark.parametrize(("existing", "written"), [("Sprint 14", "Sprint 15"), ("C++", "C#"), ("Orla", "Piet")])
def test_different_names_are_different_entities(kb, existing, written):
    kb.remember("One", about=[existing])
    assert kb.remember("Two", about=[written]).notes == []
    assert kb.overview().counts["entities"] == 2


def test_about_finds_an_entity_in_global(kb):
    kb.in_project("global").remember("Lives in Cork", about="Orla")
    kb.remember("Owns checkout", about="Orla")
    assert [each.text for each in node(kb, "Orla").memories] == ["Owns checkout", "Lives in Cork"]
    assert [each.text for each in node(kb.in_project("other"), "Orla").memories] == ["Lives in Cork"]


@pytest.mark.parametrize(
    ("old", "new", "relation"),
    [
        ("The dev proxy listens on port 3001.", "The dev proxy listens on port 4001.", "conflicts"),
        ("Releases go out on Tuesday", "Releases go out on Thursday", "conflicts"),
        ("The API supports paging", "The API doesn't support paging", "conflicts"),
        ("Marek maintains the CLI.", "The CLI is maintained by Marek.", "similar"),
        ("The HTTP server listens on port 8000.", "The gRPC server listens on port 50051.", None),
    ],
)
def test_lookalikes_are_stored_and_pointed_out(kb, old, new, relation):
    first, second = kb.remember(old), kb.remember(new)
    assert second.status == "stored"
    listed = {name: [each.id for each in getattr(second, name)] for name in ("conflicts", "similar")}
    assert listed == {"conflicts": [], "similar": []} | ({relation: [first.id]} if relation else {})


@pytest.mark.slow
def test_an_expired_memory_leaves_every_view_and_stays_in_history(kb, clock):
    stored = kb.remember("The door code is 4711 for [[Nowhere]]", about="Office", expires="2d")
    clock.advance(1.9)
    assert found(kb, "door code") == [stored.id]
    clock.advance(0.2)
    assert found(kb, "door code") == []
    assert node(kb, "Office").memories == []
    assert kb.overview().counts["memories"] == 0
    assert kb.cypher("MATCH (m:Memory) RETURN count(*)").rows == [[0]]
    assert kb.lint().broken_links == []
    assert kb.visualize().nodes == 1
    assert "expired at 2026-03-06T12:00:00Z" in kb.open_nodes([stored.id]).notes[0]
    assert kb.history(stored.id).versions[0].text.startswith("The door code")
    kb.update(stored.id, restore=1)
    assert found(kb, "door code") == [stored.id]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("7d", "2026-03-11T12:00:00Z"),
        ("in 2 hours", "2026-03-04T14:00:00Z"),
        ("tomorrow", "2026-03-06T00:00:00Z"),
        ("in June", "2026-06-01T00:00:00Z"),
        ("on 1 February", "2027-02-01T00:00:00Z"),
        ("2026-04-01", "2026-04-01T00:00:00Z"),
        ("2026-04-01T09:00+09:00", "2026-04-01T00:00:00Z"),
    ],
)
def test_expiry_as_people_write_it(kb, clock, given, expected):
    assert node(kb, kb.remember("Note", expires=given).id).expires_at == expected


def test_an_expiry_in_the_past_is_pointed_out(kb):
    assert "only in history" in kb.remember("Note", expires="2001-01-01").notes[0]


def test_a_reworded_task_keeps_its_status(kb):
    task = kb.remember("Order the seal", type="task").id
    kb.update(task, status="blocked")
    reworded = kb.remember("Order two seals", replaces=task).id
    assert [each.id for each in kb.overview().blocked] == [reworded]
