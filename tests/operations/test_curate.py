"""What the dashboard does, from Python: leafing through the graph, and editing it by hand."""

import pytest
from support import edges, memory_texts

import graphkb

pytestmark = pytest.mark.storage


def test_lists_are_newest_first_paged_and_narrowed(kb):
    kb.add_pages([{"title": "Kettles", "content": "Boil"}, {"title": "Mugs", "content": "By the [[Kettles]]"}])
    assert [each.title for each in kb.browse("document").items] == ["Mugs", "Kettles"]
    second = kb.browse("document", "kett", limit=1, offset=1)
    assert ([each.text for each in second.items], second.total) == (["By the [[Kettles]]"], 2)
    assert kb.browse_links("mugs").to_pandas()[["source_title", "target_title"]].values.tolist() == [
        ["Mugs", "Kettles"]
    ]
    assert (kb.best_match("mug").title, kb.counts()["documents"]) == ("Mugs", 2)
    assert "Kettles" in kb.browse("document")._repr_html_()


def test_a_node_is_read_whole_even_once_it_is_replaced(kb):
    page = kb.write_page("Rota", "Mondays").id
    old = kb.remember("See [[Rota]] and [[Nowhere]]", about=["Orla"]).id
    found = kb.get(old, context=True)
    assert (found.targets, [each.title for each in found.about]) == ({"Rota": page, "Nowhere": None}, ["Orla"])
    new = kb.remember("There is no rota", replaces=[old]).id
    assert (kb.get(old).state, kb.get(old).replaced_by) == ("replaced", new)
    with pytest.raises(graphkb.NotFound):
        kb.in_project("other").get(new)


def test_added_pages_are_one_change_and_replace_nothing(kb):
    kb.write_page("Rota", "Mondays")
    pages = [{"title": "Rota", "content": "Tuesdays"}, {"content": "# Menu"}, {"content": "x", "source": "a/Notes.md"}]
    assert [kb.get(each).title for each in kb.add_pages(pages).ids] == ["Rota", "Menu", "Notes"]
    with pytest.raises(graphkb.InvalidArgument, match="no title"):
        kb.add_pages([{"title": "Kept out"}, {"content": "x"}])
    kb.undo(kb.changes()[0])
    assert [each.text for each in kb.browse("document").items] == ["Mondays"]


def test_an_edit_is_stored_as_given_and_a_stale_one_is_refused(kb):
    page = kb.write_page("Rota", "Mondays").id
    assert kb.edit(page, 1, title="Shifts", content="# Other", source="the wall").version == 2
    for stale in (lambda: kb.edit(page, 1, content="Mine"), lambda: kb.delete(page, 1)):
        with pytest.raises(graphkb.InvalidArgument, match="has changed"):
            stale()
    assert (kb.get(page).title, kb.get(page).text, kb.get(page).source) == ("Shifts", "# Other", "the wall")
    assert kb.delete(page, 2).forgotten == [page]
    with pytest.raises(graphkb.InvalidArgument, match="deleted"):
        kb.edit(page, 3, content="Mine")


@pytest.mark.parametrize("change", [{"content": " "}, {"content": "x" * (1 << 20) + "x"}, {"title": "Hours"}])
def test_a_memory_cannot_be_blank_huge_or_titled(kb, change):
    with pytest.raises(graphkb.InvalidArgument):
        kb.edit(kb.remember("Opens at 9").id, 1, **change)
    assert memory_texts(kb) == ["Opens at 9"]


def test_a_merge_needs_two_memories_as_they_were_seen(kb):
    first, second = kb.remember("Opens at 9", about=["Shop"]).id, kb.remember("Sells tea", tags=["tea"]).id
    with pytest.raises(graphkb.InvalidArgument, match="two or more"):
        kb.merge([first, first], "Opens")
    with pytest.raises(graphkb.InvalidArgument, match="has changed"):
        kb.merge([first, second], "Sells tea from 9", seen={first: 7})
    merged = kb.get(kb.merge([first, second], "Sells tea from 9").id)
    assert (merged.tags, edges(kb)) == (["tea"], [("Sells tea from 9", "about", "Shop")])
