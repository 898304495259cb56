"""Exporting topics as files, and importing the edits made to them by hand."""

import pytest

import graphkb


@pytest.fixture
def kb(store):
    with graphkb.open(store, "global") as opened:
        yield opened


def edit(root, name, old, new):
    path = root / ".hkb" / "storage" / f"{name}.md"
    before = path.read_text(encoding="utf-8")
    assert old in before
    path.write_text(before.replace(old, new), encoding="utf-8")


@pytest.fixture
def out(kb, tmp_path):
    """An export of one topic with two entries."""
    kb.topics.create("a.b", "Before")
    for epoch, text in enumerate(["First", "Second"], 100):
        kb.topics.add(text, "a.b", epoch=epoch)
    kb.export(tmp_path / "out", "hyperkb")
    return tmp_path / "out"


def texts(kb):
    return [each.text for each in kb.topics.entries("a.b")]


def test_an_edit_is_imported_once_and_can_be_taken_back(kb, out):
    edit(out, "a.b", "First", "Edited")
    edit(out, "a.b", "Before", "After")
    assert kb.import_store(out).updated == 2
    kb.update("a.b#100", "Changed in the store")
    kb.update("a.b", "Described in the store")
    edit(out, "a.b", "Second", "Other")
    assert [kb.import_store(out).updated for _ in range(2)] == [1, 0]
    assert texts(kb) == ["Changed in the store", "Other"]
    edit(out, "a.b", "Other", "Second")
    assert kb.import_store(out).updated == 1 and texts(kb)[1] == "Second"


def test_an_edit_by_hand_that_replaces_one_in_the_store_is_reported(kb, out):
    kb.update("a.b#100", "Changed in the store")
    edit(out, "a.b", "First", "Edited")
    edit(out, "a.b", "Second", "Other")
    (problem,) = kb.import_store(out).problems
    assert problem.startswith("a.b#100 was changed in the store too")
    edit(out, "a.b", "Edited", "Edited again")
    assert (kb.import_store(out).problems, texts(kb)) == ([], ["Edited again", "Other"])


def test_entries_come_and_go_by_hand_without_another_export(kb, out):
    file = out / ".hkb" / "storage" / "a.b.md"
    before = file.read_bytes()
    for content, expected in [(before + b">>> 200\nThird\n<<<\n", ["Third"]), (before, [])] * 2:
        file.write_bytes(content)
        kb.import_store(out)
        assert texts(kb) == ["First", "Second", *expected]


@pytest.mark.parametrize("mishap", ["emptied", "copied", "bad epoch"])
def test_a_mishap_with_a_file_forgets_nothing(kb, out, mishap):
    file = out / ".hkb" / "storage" / "a.b.md"
    if mishap == "emptied":
        file.write_bytes(b"")
    elif mishap == "copied":  # to start a topic, but with the old name in its header
        file.with_name("c.d.md").write_bytes(file.read_bytes().partition(b">>>")[0])
    else:
        edit(out, "a.b", ">>> 100", ">>> 1767607200000")
    assert len(kb.import_store(out).problems) == 1
    assert texts(kb) == ["First", "Second"]


@pytest.mark.parametrize(("exporter", "importer"), [("shop", "shop"), ("global", "shop"), ("shop", "other")])
def test_edits_go_back_to_where_they_were_exported_from(kb, out, exporter, importer):
    private = kb.in_project("shop").remember("Only the shop knows this", about="a.b").id
    kb.in_project(exporter).export(out, "hyperkb")
    edit(out, "a.b", "First", "Edited")
    result = kb.in_project(importer).import_store(out)
    assert (result.added(), result.updated, result.removed) == ({}, 1, 0)
    assert texts(kb) == ["Edited", "Second"] and len(kb.in_project("shop").history(private).versions) == 1


@pytest.mark.slow
def test_an_export_holds_every_owners_entries_and_a_native_task_stays_open(store, kb, tmp_path):
    for agent in ("ann", "bob"):
        with graphkb.open(store, "global", agent=agent) as own:
            own.topics.create("a.b")
            own.remember(f"Ring {agent}'s dentist", about="a.b", type="task")
    kb.export(tmp_path / "out", "hyperkb")
    assert kb.import_store(tmp_path / "out").known == 3
    with graphkb.open(tmp_path / "second", "global") as second:
        second.import_store(tmp_path / "out")
        assert [each.status for each in second.topics.entries("a.b")] == ["pending", "pending"]
