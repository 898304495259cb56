"""update, forget, history and undo."""

import pytest
from support import edges, found, node

import graphkb

pytestmark = pytest.mark.storage


def test_every_version_is_kept_with_who_when_and_why(kb, store, clock, monkeypatch):
    stored = kb.remember("Draft")
    clock.advance(1)
    monkeypatch.setenv("GRAPHKB_AUTHOR", "editor")
    with graphkb.open(store, "shop") as editor:
        assert editor.update(stored.id, "Final", reason="reviewed").version == 2
    kb.forget(stored.id, reason="obsolete")
    assert [
        (each.version, each.text, each.author, each.time, each.action, each.reason, each.state)
        for each in kb.history(stored.id).versions
    ] == [
        (1, "Draft", "default", "2026-03-04T12:00:00.000Z", "remember", "", "live"),
        (2, "Final", "editor", "2026-03-05T12:00:00.000Z", "update", "reviewed", "live"),
        (3, "Final", "default", "2026-03-05T12:00:00.000Z", "forget", "obsolete", "forgotten"),
    ]


def test_an_update_changes_only_what_it_names_and_a_repeat_changes_nothing(kb):
    stored = kb.remember("Renew it", about="Domain", tags=["ops"], type="task", expires="1d")
    assert [kb.update(stored.id, status="blocked").version for _ in range(2)] == [2, 2]
    kb.update(stored.id, tags=[], expires="never", about=["DNS"])
    task = node(kb, stored.id)
    assert (task.text, task.type, task.status, task.tags, task.about, task.expires_at) == (
        "Renew it",
        "task",
        "blocked",
        [],
        ["DNS"],
        "",
    )
    assert node(kb, "Domain").memories == []


def test_restore_is_a_new_version_with_the_old_text_tags_and_links(kb):
    kb.remember("Both exist", about=["Old", "New"])
    stored = kb.remember("alpha [[Old]]", tags=["one"])
    kb.update(stored.id, "bravo [[New]]", tags=["two"])
    assert kb.update(stored.id, restore=1).version == 3
    assert (found(kb, "alpha", tags="one"), found(kb, "bravo")) == ([stored.id], [])
    assert [each.title for each in node(kb, stored.id).links] == ["Old"]
    with pytest.raises(graphkb.NotFound, match="1 to 3"):
        kb.update(stored.id, restore=4)


def test_forget_says_what_was_not_found_and_how_to_undo(kb):
    stored = kb.remember("Note")
    result = kb.forget([stored.id, "nothing", stored.id])
    assert (result.forgotten, result.missing) == ([stored.id], ["nothing"])
    assert kb.forget(stored.id).missing == [stored.id]
    with pytest.raises(graphkb.NotFound, match="restore=2"):
        kb.update(stored.id, "Edited")
    kb.update(stored.id, restore=2)
    assert found(kb, "note") == [stored.id]


def test_an_entity_takes_its_own_memories_and_a_restore_brings_all_back(kb):
    alone, shared = kb.remember("Alone", about="Orla"), kb.remember("Shared", about=["Orla", "Acme"])
    earlier = kb.remember("Forgotten before", about="Orla")
    kb.forget(earlier.id)
    kb.link("Acme", "Orla", "employs")
    before = edges(kb)
    assert kb.forget("Orla").memories_retired == 1
    assert edges(kb) == [("Shared", "about", "Acme")]
    assert [each.problem for each in kb.lint().broken_links] == ["the target was forgotten"]
    assert [each.state for each in kb.history("Orla").versions] == ["live", "forgotten"]
    kb.update("Orla", restore=1)
    assert edges(kb) == before
    assert [each.id for each in node(kb, "Orla").memories] == [shared.id, alone.id]


def test_a_global_entity_takes_and_brings_back_its_memories_in_every_project(kb):
    kb.in_project("global").remember("In Cork", about="Orla")
    other = kb.in_project("other")
    there = other.remember("Owns billing", about="Orla")
    assert (kb.forget("Orla").memories_retired, found(other, "billing")) == (2, [])
    kb.update("Orla", restore=1)
    assert found(other, "billing") == [there.id]


def test_a_forgotten_name_can_be_used_again_without_its_old_memories(kb):
    kb.remember("Old", about="Orla")
    kb.forget("Orla")
    kb.remember("New", about="Orla")
    assert [each.text for each in node(kb, "Orla").memories] == ["New"]


def test_an_entity_that_was_first_only_linked_to_starts_at_version_one(kb):
    kb.remember("See [[Heron]]")
    kb.remember("A project", about="Heron")
    assert [each.version for each in kb.history("Heron").versions] == [1]


@pytest.mark.slow
def test_a_long_history_comes_in_pages_from_the_newest(kb):
    stored = kb.remember("1 " + "x" * 3000)
    for number in range(2, 101):
        kb.update(stored.id, f"{number} " + "x" * 3000)
    seen, until = [], 100
    while until:
        page = kb.history(stored.id, until=until)
        assert page.size() < 8000
        seen = [int(each.text.split()[0]) for each in page.versions] + seen
        until = page.omitted
    assert seen == list(range(1, 101))
    whole = kb.history(stored.id, until=2, max_tokens=2000).to_pandas()
    assert list(whole["text"]) == ["1 " + "x" * 3000, "2 " + "x" * 3000]
