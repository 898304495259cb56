"""link, open_nodes and overview."""

import pytest
from support import edges, node

import graphkb

pytestmark = pytest.mark.storage


def test_a_link_shows_at_both_ends_and_is_made_once(kb):
    kb.remember("They work together", about=["Orla", "Acme"])
    made = kb.link("Orla", "acme", "works_at")
    again = kb.link("Orla", "Acme", "works_at")
    assert (made.status, again.status, again.id) == ("created", "exists", made.id)
    assert [each.model_dump() for each in node(kb, "Orla").links + node(kb, "Acme").links] == [
        {"type": "works_at", "direction": "out", "id": made.target, "title": "Acme"},
        {"type": "works_at", "direction": "in", "id": made.source, "title": "Orla"},
    ]


def test_a_link_is_removed_by_its_ends_or_its_id_and_can_come_back(kb):
    kb.remember("They work together", about=["Orla", "Acme"])
    works, owns = kb.link("Orla", "Acme", "works_at"), kb.link("Orla", "Acme", "owns")
    assert kb.link("Orla", "Acme", "works_at", remove=True).status == "removed"
    assert [each.type for each in node(kb, "Orla").links] == ["owns"]
    kb.forget(owns.id)
    with pytest.raises(graphkb.NotFound, match="no link from 'Orla' to 'Acme'"):
        kb.link("Orla", "Acme", remove=True)
    kb.update(works.id, restore=1)
    assert kb.link("Orla", "Acme", "owns").id == owns.id
    assert [each.type for each in node(kb, "Orla").links] == ["works_at", "owns"]


def test_a_link_in_a_text_attaches_when_its_target_appears_and_goes_with_the_text(kb, docs):
    note = kb.remember("See [[Heron]] and [[Runbook]]")
    assert (edges(kb), kb.overview().counts["entities"]) == ([], 0)
    assert kb.open_nodes(["Heron"]).missing == ["Heron"]
    other = kb.remember("A project", about="heron")
    kb.ingest(docs({"ops.md": "# Runbook"}))
    assert sorted(each.title for each in node(kb, note.id).links) == ["Runbook", "heron"]
    with pytest.raises(graphkb.InvalidArgument, match="stands in the text"):
        kb.link(note.id, "Runbook", remove=True)
    kb.update(note.id, f"See [[{other.id}]]")
    assert [each.id for each in node(kb, note.id).links] == [other.id]
    assert kb.lint().broken_links == []


def test_a_link_follows_its_name_to_whichever_page_has_it(kb, docs):
    folder = docs({"start.md": "[[Runbook]]", "old.md": "# Runbook"})
    kb.ingest(folder)
    kb.ingest(docs({"old.md": "# Archive"}))
    assert [each.target for each in kb.lint().broken_links] == ["Runbook"]
    kb.ingest(docs({"new.md": "# Runbook"}))
    assert [each.id for each in node(kb, "start").links] == [node(kb, "new.md").id]


def test_a_link_attaches_to_what_appears_in_global_but_not_in_another_project(kb):
    note = kb.remember("Ask [[Orla]] or [[Piet]]")
    kb.in_project("global").remember("In Cork", about="Orla")
    kb.in_project("other").remember("In Ghent", about="Piet")
    assert [each.title for each in node(kb, note.id).links] == ["Orla"]
    assert node(kb.in_project("other"), "Orla").links == []


def test_an_ambiguous_name_lists_the_candidates(kb, docs):
    kb.ingest(docs({"a/x.md": "# Setup", "b/y.md": "# Setup"}))
    first, second = node(kb, "a/x.md").id, node(kb, "y").id
    for call in (kb.open_nodes, kb.forget, kb.history):
        with pytest.raises(graphkb.Ambiguous) as raised:
            call("Setup")
        assert first in str(raised.value)
        assert second in str(raised.value)


def test_missing_names_are_listed_with_a_hint_and_the_rest_open(kb):
    kb.remember("Runs the cluster", about="Kubernetes")
    elsewhere = kb.in_project("other").remember("Elsewhere")
    opened = kb.open_nodes(["Kuberntes", "Kubernetes", "kubernetes", elsewhere.id])
    assert ([each.name for each in opened.nodes], opened.missing) == (["Kubernetes"], ["Kuberntes", elsewhere.id])
    assert "Did you mean 'Kubernetes'?" in opened.notes[0]
    assert "project 'other'" in opened.notes[1]


@pytest.mark.slow
def test_paging_reaches_every_memory_and_link_once(kb):
    stored = [
        kb.remember(f"Observation {number} " + "x" * 80 + " [[Hub]]" * (number % 2), "Hub").id for number in range(260)
    ]
    memories, links, offset = [], [], 0
    while offset is not None:
        reply = kb.open_nodes(["Hub"], offset=offset)
        (page,) = reply.nodes
        assert reply.size() < 8000
        memories += [each.id for each in page.memories]
        links += [each.id for each in page.links]
        assert page.omitted.get("memories", 0) == 260 - len(memories)
        offset = page.next_offset
    assert (memories, links) == (stored[::-1], stored[1::2])


@pytest.mark.slow
def test_paging_reaches_the_whole_of_a_long_text(kb):
    text = "".join(f"{number} 缓存\n" for number in range(12_000))
    stored, pages, offset = kb.remember(text), [], 0
    while offset is not None:
        reply = kb.open_nodes([stored.id], text_offset=offset)
        assert reply.size() < 8000
        pages.append(reply.nodes[0].text)
        offset = reply.nodes[0].next_text_offset
    assert "".join(pages) == text


@pytest.mark.slow
def test_many_names_at_once_say_what_did_not_fit(kb):
    names = [f"Person {number}" for number in range(300)]
    kb.remember("All of them", about=names)
    reply = kb.open_nodes(names + [f"Nobody {number}" for number in range(3000)])
    assert reply.size() < 8000
    assert [each.name for each in reply.nodes] == names[: 300 - reply.omitted]
    assert 10 < len(reply.nodes) < 300


@pytest.mark.slow
def test_overview_leads_with_indexes_and_hubs(kb, docs):
    kb.ingest(docs({"deep/er/index.md": "# Deep", "README.md": "# Home\n[[Billing]]", "other.md": "# Other"}))
    for number in range(3):
        kb.remember(f"Invoices rule {number}", about="Billing")
    kb.remember("Lists people", about="People")
    kb.update("People", type="index")
    task, done = (kb.remember(text, type="task") for text in ("Renew the certificate", "Buy milk"))
    kb.update(done.id, status="Done")
    overview = kb.overview()
    assert overview.counts == {"memories": 6, "documents": 3, "sources": 0, "entities": 2, "links": 1, "open_tasks": 1}
    assert [each.title for each in overview.indexes] == ["People", "Home", "Deep"]
    assert (overview.hubs[0].title, overview.hubs[0].connections) == ("Billing", 4)
    assert overview.recent[0].id == done.id
    assert [each.id for each in overview.open_tasks] == [task.id]
    focused = kb.overview("invoices")
    assert ([each.title for each in focused.hubs], len(focused.recent), focused.open_tasks) == (["Billing"], 3, [])


@pytest.mark.slow
def test_an_agent_sees_only_its_own_rows_and_a_person_sees_all(kb, store):
    with graphkb.open(store, "shop", agent="ada") as ada, graphkb.open(store, "shop", agent="bob") as bob:
        secret = ada.remember("The vault code is 4711", about="Vault")
        assert bob.remember("The vault code is 4711, see [[Vault]]").model_dump(include={"status", "similar"}) == {
            "status": "stored",
            "similar": [],
        }
        assert bob.open_nodes([secret.id, "Vault", "Vaulp"]).model_dump(include={"nodes", "notes"}) == {
            "nodes": [],
            "notes": [],
        }
        assert bob.forget(secret.id).forgotten == []
        assert bob.cypher("MATCH (n) RETURN n.author").rows == [["bob"]]
        with pytest.raises(graphkb.NotFound):
            bob.history(secret.id)
        assert sorted(hit.kind for hit in kb.recall("vault").hits) == ["entity", "memory", "memory"]
        kb.update(secret.id, "The vault code changed")
        assert [(each.author, each.text) for each in ada.history(secret.id).versions][1] == (
            "default",
            "The vault code changed",
        )
