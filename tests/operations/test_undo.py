"""Undoing a whole change, and merging repeats, lose nothing that came later or stood apart."""

import pytest
from support import edges, memory_texts

import graphkb


@pytest.mark.parametrize("later", ["replaced again", "tagged"])
def test_an_obsolete_fact_does_not_come_back_beside_its_successor(kb, later):
    second = kb.remember("Backups run at 03:00", replaces=[kb.remember("Backups run at 02:00").id]).id
    replacing = kb.changes()[0]
    if later == "tagged":
        kb.update(second, tags=["ops"])
    else:
        kb.remember("Backups run at 04:00", replaces=[second])
    assert not kb.changes()[1].can_undo
    with pytest.raises(graphkb.InvalidArgument, match="cannot be undone"):
        kb.undo(replacing)
    assert len(memory_texts(kb)) == 1


def test_an_entity_stays_for_a_link_that_was_made_since(kb):
    kb.remember("Orla runs the till", about=["Orla"])
    adding = kb.changes()[0]
    kb.link("Orla", kb.write_page("Rota", "Mondays").id, "wrote")
    assert (kb.undo(adding).kept, edges(kb)) == (1, [("Orla", "wrote", "Rota")])


def test_only_whole_changes_are_listed(kb):
    kb.remember("Orla runs the till", about=["Orla"])
    assert (len(kb.changes(until=1)), len(kb.changes(until=2))) == (0, 1)


def test_fix_keeps_entries_whose_fields_differ(kb):
    kb.topics.create("ops.disks")
    for host in ("alpha", "beta"):
        kb.topics.add(f"@host: {host}\nDisk is full", "ops.disks")
    assert kb.lint(fix=True).fixed["duplicates"] == 0


def test_fix_keeps_an_open_task_beside_a_done_one(kb):
    still_open, done = (kb.remember("Renew the certificate", type="task", force=True).id for _ in range(2))
    kb.update(done, status="done")
    kb.lint(merge_similar=True)
    assert ([each.id for each in kb.overview().open_tasks], len(memory_texts(kb))) == ([still_open], 2)
