import pytest
from support import edges, found

import graphkb

pytestmark = pytest.mark.storage


def opened(kb, name):
    (node,) = kb.open_nodes([name]).nodes
    return node


def test_a_renamed_entity_keeps_its_id_links_and_old_name(kb):
    note = kb.remember("Pays late", about="Acme")
    kb.remember("We bill [[Acme]] monthly")
    entity = kb.update("Acme", name="Zenith", aliases=["ZN Group"])
    assert {opened(kb, name).id for name in ("Acme", "Zenith", "zn group")} == {entity.id}
    assert note.id in found(kb, "Zenith") and ("We bill [[Acme]] monthly", "links_to", "Zenith") in edges(kb)
    kb.remember("Has a new office", about="ZN Group")
    assert kb.overview().counts["entities"] == 1
    kb.update(entity.id, restore=1)
    assert (opened(kb, "Acme").aliases, kb.open_nodes(["Zenith"]).missing) == ([], ["Zenith"])


def test_a_name_that_is_taken_is_refused_with_the_way_to_merge(kb):
    kb.remember("They are partners", about=["Acme", "Zenith"])
    with pytest.raises(graphkb.InvalidArgument, match="merge_into"):
        kb.update("Acme", name="zenith")


@pytest.mark.parametrize("undo", [lambda kb, gone: kb.update(gone, restore=1), lambda kb, _: kb.undo(kb.changes()[0])])
def test_a_merge_moves_memories_links_and_names_and_can_be_undone(kb, undo):
    kb.remember("Runs on port 5432", about="PG"), kb.remember("Is backed up nightly", about=["PostgreSQL", "Backups"])
    kb.remember("We like [[PG]]")
    kb.link("PG", "Backups", "needs")
    before, gone = sorted(edges(kb)), opened(kb, "PG").id
    kb.update("PG", merge_into="PostgreSQL")
    assert sorted(edges(kb)) == sorted(tuple("PostgreSQL" if end == "PG" else end for end in edge) for edge in before)
    assert (opened(kb, "PG").name, kb.lint().broken_links) == ("PostgreSQL", [])
    undo(kb, gone)
    assert (sorted(edges(kb)), opened(kb, "PostgreSQL").aliases) == (before, [])


def test_a_merge_takes_nothing_from_those_who_see_less(kb):
    kb.in_project("global").remember("Lives in Cork", about="Noor")
    kb.remember("Reviews code", about="N. Haddad")
    with pytest.raises(graphkb.InvalidArgument, match="in global instead"):
        kb.update("Noor", merge_into="N. Haddad")


def test_each_finding_can_be_dismissed_for_good(kb, store, docs, clock):
    kb.ingest(docs({"a.md": "[[Nowhere]] and Orla", "b.csv": "x,y\n1,2", "c.md": "alone"}))
    for text in ("The port is 80", "The port is 443", "Use tabs in Makefiles", "use tabs in makefiles."):
        kb.remember(text, about="Orla", force=True)
    docs({"a.md": "new"})
    clock.advance(100)
    findings = kb.lint()
    given = [each.id for kind in findings.totals for each in getattr(findings, kind)]
    assert len(given) >= 7
    with pytest.raises(graphkb.NotFound, match="none was dismissed"):
        kb.lint(dismiss=[*given, "f_0"])
    assert not any(kb.lint(dismiss=given).totals.values())
    kb.reindex()
    with graphkb.open(store, "shop") as again:
        assert not any(again.lint(fix=True).fixed.values()) and not any(again.lint().totals.values())
        assert again.overview().counts["entities"] == 1


def test_a_page_that_comes_after_its_subject_opens_with_it(kb, docs):
    kb.remember("Never log request bodies", about=["Logging"])
    kb.ingest(docs({"logging.md": "# Logging\n\nUse the standard module."}))
    assert sorted(node.kind for node in kb.open_nodes(["Logging"]).nodes) == ["document", "entity"]


@pytest.mark.parametrize("place", [":12", ":12-20", ":12:4", "#L12"])
def test_a_line_of_a_page_is_that_page(kb, docs, place):
    kb.ingest(docs({"ssl.md": "# Certificates\n\nPass a context."}))
    note = kb.remember("The example is out of date", about=[f"ssl.md{place}"])
    assert [each.id for each in kb.open_nodes(["Certificates"]).nodes[0].memories] == [note.id]


def test_tidying_says_which_names_went_and_which_are_seen_more_widely(kb):
    kb.remember("Pays late", about=["Acme"], project="global")
    kb.remember("Wants a discount", about=["Acme Corp"])
    assert "'global'" in kb.update("Acme Corp", merge_into="Acme").notes[0]
    assert "'Acme Corp'" in kb.update("Acme", aliases=["ACM"]).notes[0]
