"""Searches and names as they come up in a day's work."""

import pytest
from support import edges, found


def manual(count=40):
    page = "# Client {0}\n\nTo add a parameter to Client.request in httpx, know this before editing: step {0}.\n"
    return {f"page{number}.md": page.format(number) for number in range(count)}


def test_a_heading_stands_for_its_section(kb, docs):
    record = "# Use a job table\n\nDate: 2026-01-05\n\n## Reason\n\nA broker is one more thing to run.\n"
    kb.ingest(docs({"adr.md": record + "\n" + "It was discussed at length. " * 40}))
    assert "one more thing to run" in kb.recall("why did we use a job table?").hits[0].text


def test_a_long_file_answers_with_several_passages(kb, docs):
    parts = [f"## Part {number}\n\n{'Nothing of note here. ' * 30}" for number in range(6)]
    parts[1], parts[4] = parts[1] + "The kiln needs a day to cool.", parts[4] + "The kiln needs a new fuse."
    kb.ingest(docs({"studio.md": "\n\n".join(parts)}))
    (hit,) = kb.recall("what does the kiln need?").hits
    shown = " ".join(each.text for each in (hit, *hit.more))
    assert "to cool" in shown and "new fuse" in shown


@pytest.mark.slow
def test_pages_do_not_drown_memories(model, kb, docs):
    kb.ingest(docs(manual()))
    bug = kb.remember("IPv6 ranges crash get_environment_proxies in httpx/_utils.py")
    rule = kb.remember("Any change to Client must be mirrored in AsyncClient", type="rule")
    assert bug.id in found(kb, "What should I know before editing httpx/_utils.py?")[:2]
    assert rule.id in found(kb, "add a parameter to Client.request")[:5]


def test_an_everyday_word_is_not_corrected(kb):
    kb.remember("The latest cache is a pickle")
    assert [kb.recall(query).corrected for query in ("pick", "late", "pickel")] == [{}, {}, {"pickel": "pickle"}]


def test_one_day_can_be_both_ends_of_a_range(kb, clock):
    note = kb.remember("The audit began", created_at="2026-02-10T15:00Z")
    kb.remember("The audit ended", created_at="2026-02-11T15:00Z")
    reply = kb.recall("audit", after="2026-02-10", before="2026-02-10")
    assert [hit.id for hit in reply.hits] == [note.id]
    assert reply.between == ["2026-02-10T00:00:00+00:00", "2026-02-11T00:00:00+00:00"]


def test_the_folders_of_a_page_are_its_words(kb, docs):
    kb.ingest(docs({f"clients/{name}/meeting.md": "We agreed on a price." for name in ("Harrowgate", "Pellam")}))
    for name in ("Harrowgate", "Pellam"):
        assert name in kb.recall(f"what did we agree with {name}?").hits[0].path


def test_a_day_in_a_text_counts_from_when_it_was_written(kb, clock):
    vet = kb.remember("The vet comes tomorrow", created_at="2026-01-23T10:00Z")
    dentist = kb.remember("The dentist is on 5 March", created_at="2026-01-20T10:00Z")
    assert found(kb, "what is happening tomorrow") == found(kb, "2026-03-05") == [dentist.id]
    assert found(kb, "24 January")[0] == vet.id


def test_a_month_without_a_year_may_be_the_next_one(kb, clock):
    due = kb.remember("Hand in the thesis by 2026-04-20")
    kb.remember("Hand in the keys by 2026-05-20")
    assert found(kb, "what is due in April?") == [due.id]


def test_hashes_match_by_their_beginning(kb):
    long, short = kb.remember("Fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8"), kb.remember("Broken by a1b2c3d")
    assert (found(kb, "9fceb02"), found(kb, "a1b2c3d4e5f6"), found(kb, "9fceb03")) == ([long.id], [short.id], [])


def test_spellings_of_a_tag_or_a_link_are_one(kb):
    note = kb.remember("Call the plumber", tags=["#urgent"], about=["Sink", "Tap"])
    assert [hit.id for hit in kb.recall("", tags=["urgent"]).hits] == [note.id]
    assert len({kb.link("Sink", "Tap", kind).id for kind in ("depends on", "DEPENDS_ON", "dependsOn")}) == 1


@pytest.mark.parametrize("text", ['Select with df[["price","qty"]]', "The route is app/[[...slug]]/page.tsx"])
def test_brackets_in_an_expression_or_a_path_are_no_link(kb, text):
    kb.remember(text)
    assert kb.lint().broken_links == []


@pytest.mark.storage
def test_about_finds_a_page_by_any_of_its_names(kb, docs):
    folder = docs({"advanced/ssl.md": "# Certificates\n"})
    kb.ingest(folder)
    names = ["docs/advanced/ssl.md", str(folder / "advanced" / "ssl.md"), "ssl.md", "certificates"]
    notes = [kb.remember(f"It has fault {number}", about=name, force=not number) for number, name in enumerate(names)]
    (page,) = kb.open_nodes(["Certificates"]).nodes
    assert {each.id for each in page.memories} == {each.id for each in notes} <= set(found(kb, "ssl.md"))
    assert kb.overview().counts["entities"] == 0
    kb.update(notes[0].id, about=[])
    assert kb.cypher("MATCH (:Memory)-[:ABOUT]->(d:Document) RETURN count(*)").rows == [[3]]


def test_a_file_that_is_not_stored_is_one_subject_too(kb):
    for name in ("feed.py", "lib/feed.py", "/srv/shop/lib/feed.py", "tests/feed.py"):
        kb.remember(f"Something is odd in {name}", about=name)
    assert kb.overview().counts["entities"] == 2


def test_opening_a_name_shows_its_namesake_in_global(kb):
    kb.remember("Reviews the billing code", about="Noor")
    kb.in_project("global").remember("Lives in Cork", about="Noor")
    assert sum(len(node.memories) for node in kb.open_nodes(["Noor"]).nodes) == 2


def test_a_source_is_recorded_and_a_stored_one_is_linked(kb, docs):
    kb.ingest(docs({"lease.md": "# Lease\n"}))
    kb.remember("Notice is three months", source="lease.md"), kb.remember("Tax is due", source="https://example.org/t")
    assert kb.recall("notice").hits[0].source.endswith("lease.md")
    assert kb.recall("tax").hits[0].source == "https://example.org/t"
    assert list(edges(kb)) == [("Notice is three months", "source", "Lease")]
