"""An edit that started from an older version never buries what was written since."""

import pytest
from support import RawServer, ToolError, node, run

import graphkb


@pytest.mark.slow
def test_of_two_assistants_that_add_a_line_the_second_is_given_the_present_text(kb):
    made = kb.remember("Packing list: tent", about=["Trip"]).id
    with RawServer("--project", "shop") as first, RawServer("--project", "shop") as second:
        version = first.call("open_nodes", names=[made])["nodes"][0]["version"]
        assert second.call("recall", query="packing")["hits"][0]["version"] == version
        first.call("update", id=made, text="Packing list: tent\nstove", version=version)
        late = {"id": made, "text": "Packing list: tent\nmap", "version": version}
        refusal = second.request("tools/call", {"name": "update", "arguments": late})["result"]
        assert refusal["isError"]
        assert refusal["content"][0]["text"].endswith("version=2. Its text is now: Packing list: tent\nstove")
        second.call("update", id=made, text="Packing list: tent\nstove\nmap", version=2)
    assert (node(kb, made).text, node(kb, "Trip").memories[0].version) == ("Packing list: tent\nstove\nmap", 3)


@pytest.mark.parametrize("edit", [{"tags": ["b"]}, {"status": "done"}, {"about": ["Other"]}, {"restore": 1}])
def test_every_kind_of_edit_is_refused_at_another_version(kb, edit):
    made = kb.remember("Order flour on Monday").id
    kb.update(made, tags=["a"], version=1)
    for version in (1, 3):
        with pytest.raises(graphkb.InvalidArgument, match=r"is at version 2.* Its tags: a\. .*Order flour on Monday"):
            kb.update(made, **edit, version=version)
    assert node(kb, made).version == 2


def test_the_command_takes_a_version_and_a_long_text_is_cut_in_the_refusal(kb):
    made = kb.remember("The supplier's terms").id
    kb.update(made, "Условия " * 5000)
    refused = run("update", made, "--text", "Other terms", "--version", "1", "--project", "shop")
    assert (refused.returncode, b"open_nodes" in refused.stderr, len(refused.stderr) < 8000) == (2, True, True)


@pytest.mark.parametrize("reading", [("recall", {"query": "tent"}), ("open_nodes", {"names": ["Trip"]})])
def test_an_assistant_that_names_no_version_is_held_to_the_text_it_was_shown(kb, door, reading):
    made, assistant = kb.remember("Packing list: tent", about=["Trip"]).id, door("native", project="shop")
    assistant(reading[0], **reading[1])
    kb.update(made, "Packing list: tent, stove")
    assistant("update", id=made, status="open")  # which buries nothing
    with pytest.raises(ToolError, match="Its text is now: Packing list: tent, stove"):
        assistant("update", id=made, text="Packing list: tent, map")
    assistant("update", id=made, text="Packing list: tent, stove, map")
    kb.update(made, tags=["summer"])
    assistant("update", id=made, text="Packing list: tent, stove, map, rope")
    assert node(kb, made).text == "Packing list: tent, stove, map, rope"


def test_kb_update_is_held_to_the_text_that_kb_get_gave(door):
    first, second = door("kb-server"), door("kb-server")
    made = first("kb_add", title="Packing", content="tent")["id"]
    for each in (first, second):
        each("kb_get", id=made)
    for content in ("tent, stove", "tent, stove, pan"):
        first("kb_update", id=made, content=content)
    with pytest.raises(ToolError, match="Its text is now: tent, stove, pan"):
        second("kb_update", id=made, content="tent, map")
    assert second("kb_update", id=made, content="tent, stove, pan, map")["content"] == "tent, stove, pan, map"


@pytest.mark.parametrize(
    "reading", [("overview", {}), ("cypher", {"query": "MATCH (m:Memory) RETURN m.id, m.text"}), ("history", None)]
)
@pytest.mark.parametrize("way", ["update", "remember"])
def test_however_an_assistant_read_a_text_it_cannot_replace_a_later_one(kb, door, reading, way):
    made, assistant = kb.remember("Guests: Ann").id, door("native", project="shop")
    assistant(reading[0], **{"id": made} if reading[1] is None else reading[1])
    kb.update(made, "Guests: Ann, Bo")
    target = {"id": made} if way == "update" else {"replaces": [made]}
    with pytest.raises(ToolError, match="Its text is now: Guests: Ann, Bo"):
        assistant(way, text="Guests: Ann, Cy", **target)
    assistant(way, text="Guests: Ann, Bo, Cy", **target)
    assert [hit.text for hit in kb.recall("guests").hits] == ["Guests: Ann, Bo, Cy"]


def test_an_assistant_is_held_to_the_text_that_it_stored_itself(kb, door):
    assistant = door("native", project="shop")
    made = assistant("remember", text="Guests: Ann")["id"]
    kb.update(made, "Guests: Ann, Bo")
    with pytest.raises(ToolError, match="Ann, Bo"):
        assistant("update", id=made, text="Guests: Ann, Cy")
