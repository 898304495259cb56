"""Pages that are kept in the store."""

import pytest
from support import ToolError, edges, found, node

import graphkb

PAGE = """Read this first.

## Steps

1. Stop the till.

```sh
# Steps
```

### Details

Ask [[Orla]].

Contacts
--------

None yet.
"""


@pytest.mark.slow
def test_a_page_is_found_linked_and_rewritten_under_its_title(kb):
    kb.remember("See [[Restore runbook]] before a restore", about=["Orla"])
    first = kb.write_page("Restore runbook", "# How to\n\nStop the till, then ask [[Orla]] and [[Nobody]].")
    assert (first.version, first.notes) == (1, ["It links to 'Nobody', which nothing answers to yet."])
    assert found(kb, "stop the till")[0] == first.id
    assert ("Restore runbook", "links_to", "Orla") in edges(kb)
    assert [each.target for each in kb.lint().broken_links] == ["Nobody"]

    second = kb.write_page("restore-runbook", "Call the bank.")
    assert (second.id, second.version) == (first.id, 2)
    assert "restore=1" in second.notes[0]
    assert ("Restore runbook", "links_to", "Orla") not in edges(kb)
    assert kb.write_page(first.id, "Call the bank.").version == 2
    kb.update(first.id, "# Another heading\n\nCall the bank.")
    assert node(kb, first.id).title == "Restore runbook"


@pytest.mark.parametrize(
    ("options", "text", "expected"),
    [
        ({"append": True}, "More.", PAGE + "\nMore.\n"),
        ({"section": "contacts"}, "Orla.", PAGE.replace("None yet.", "Orla.")),
        ({"section": "## Contacts"}, "\n## Contacts\n\nOrla.", PAGE.replace("None yet.", "Orla.")),
        ({"section": "Details", "append": True}, "Or Sam.", PAGE.replace("]].\n", "]].\n\nOr Sam.\n")),
        ({"section": "Steps"}, "None.", PAGE[: PAGE.index("1.")] + "None.\n\n" + PAGE[PAGE.index("Contacts") :]),
        ({"section": "Risks"}, "Few.", PAGE + "\n## Risks\n\nFew.\n"),
        ({"section": "### Risks", "append": True}, "Few.", PAGE + "\n### Risks\n\nFew.\n"),
    ],
)
def test_a_part_is_written_and_the_rest_stays(kb, options, text, expected):
    kb.write_page("Runbook", "---\ntags: [till]\n---\n" + PAGE)
    kb.write_page("Runbook", text, **options)
    page = node(kb, "Runbook")
    assert (page.text, page.tags) == (expected, ["till"])


@pytest.mark.parametrize(
    ("before", "options", "text", "after"),
    [
        ("| a |\n|---|\n| 1 |\n", {"append": True}, "| 2 |", "| a |\n|---|\n| 1 |\n| 2 |\n"),
        ("## A\n\n- one\n\n## B\n", {"append": True, "section": "A"}, "- two", "## A\n\n- one\n- two\n\n## B\n"),
        ("## A\r\n\r\nold\r\n", {"section": "A"}, "new\nlines", "## A\r\n\r\nnew\r\nlines\r\n"),
        ("# A\nx\n## B\ny\n", {"section": "## A"}, "z", "# A\nx\n## B\ny\n\n## A\n\nz\n"),
    ],
    ids=["table", "list", "line ends", "level"],
)
def test_a_part_fits_what_is_around_it(kb, before, options, text, after):
    kb.write_page("Page", before)
    kb.write_page("Page", text, **options)
    assert node(kb, "Page").text == after


@pytest.mark.parametrize("titles", [("A-", "A"), ("-5 C", "5 C"), ("init", "__init__")])
def test_titles_that_differ_in_an_outer_sign_are_two_pages(kb, titles):
    assert len({kb.write_page(title, "Text").id for title in titles}) == 2


def test_an_assistant_goes_on_from_its_own_additions_and_hears_what_it_replaces(door):
    first, second = door("native"), door("native")
    first("write_page", title="Plan", text="One")
    first("write_page", title="Plan", text="Two", append=True)
    assert "notes" not in first("write_page", title="Plan", text="Three", section="Risks")
    second("write_page", title="Plan", text="Four", append=True)
    assert "restore=4" in second("write_page", title="Plan", text="All new")["notes"][0]


def test_an_unclear_or_stale_write_is_refused_and_changes_nothing(kb, docs):
    kb.ingest(docs({"filed.md": "# Filed\n\nFrom a file."}))
    memory = kb.remember("The till is green").id
    kb.write_page("Twice", "## A\n\none\n\n## A\n\ntwo\n")
    kb.write_page("Twice", "three", append=True)
    before = kb.status().counts, node(kb, "Twice").text
    for error, cause, title, options in [
        (graphkb.Ambiguous, "2 headings", "Twice", {"section": "A"}),
        (graphkb.InvalidArgument, "at version 2", "Twice", {"version": 1}),
        (graphkb.NotFound, "leave out version", "Never", {"version": 1}),
        (graphkb.InvalidArgument, "filed.md", "Filed", {}),
        (graphkb.InvalidArgument, "not a page", memory, {}),
    ]:
        with pytest.raises(error, match=cause):
            kb.write_page(title, "New", **options)
    assert (kb.status().counts, node(kb, "Twice").text) == before


def test_an_assistant_does_not_bury_what_another_added(door):
    first, second = door("native"), door("native")
    first("write_page", title="Plan", text="One")
    second("write_page", title="Plan", text="Two", append=True)
    first("write_page", title="Plan", text="Three", append=True)
    with pytest.raises(ToolError, match="Two"):
        first("write_page", title="Plan", text="One, reworded")
    assert first("write_page", title="Plan", text="One, reworded. Two. Three.")["version"] == 4


def test_a_project_does_not_write_over_a_global_or_a_forgotten_page(kb):
    shared = kb.write_page("Rules", "For everyone", project="global")
    assert kb.write_page("Rules", "For everyone", version=1).id == shared.id
    own = kb.write_page("Rules", "For the shop")
    assert own.id != shared.id
    kb.forget([own.id])
    again = kb.write_page("Rules", "Afresh")
    assert (node(kb, again.id).text, node(kb, shared.id).text) == ("Afresh", "For everyone")
    assert kb.history(again.id).versions[0].text == "For the shop"
