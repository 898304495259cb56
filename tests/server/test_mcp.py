"""The server over stdio, with the SDK's own client."""

import json
import re

import pytest
from support import RawServer, assistant, check_schema, command

import graphkb
from graphkb.operations.catalogue import OPERATIONS

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

TOOLS = [
    *("remember", "recall", "open_nodes", "overview", "update", "forget", "link", "history"),
    *("write_page", "ingest", "lint", "cypher", "visualize"),
]


def without_empties(value):
    if isinstance(value, dict):
        return {key: without_empties(item) for key, item in value.items() if item}
    return [without_empties(item) for item in value] if isinstance(value, list) else value


async def test_the_tool_list_is_small_and_plain_enough_for_every_client():
    async with assistant(mode="legacy") as server:
        tools = (await server.client.list_tools()).tools
        assert len(server.client.instructions.encode()) < 2000
    assert [tool.name for tool in tools] == TOOLS
    listed = [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools]
    assert len(json.dumps({"tools": listed}, separators=(",", ":"))) <= 13_200
    for tool in tools:
        assert re.fullmatch(r"[a-z_]{1,40}", tool.name)
        assert 0 < len(tool.description.encode()) < 2000
        assert "project" in tool.input_schema["properties"]
        check_schema(tool.input_schema)
    assert [tool.name for tool in tools if tool.annotations.read_only_hint] == [
        "recall",
        "open_nodes",
        "overview",
        "history",
        "cypher",
    ]


def test_every_described_argument_exists():
    for operation in OPERATIONS:
        assert operation._help.keys() <= {each.name for each in operation.parameters}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_fact_and_a_page_are_found_after_a_restart(docs, mode):
    folder = docs({"ops.md": "# Ops\n\nIntro.\n\n## Backups\n\nBackups run at 02:00.\n"})
    async with assistant(mode=mode) as server:
        stored = await server.call("remember", text="Orla owns billing", about=["Orla"])
        assert (await server.call("ingest", path=str(folder)))["added"] == 1
    async with assistant(mode=mode) as server:
        assert (await server.call("recall", query="who owns billing?"))["hits"][0]["id"] == stored["id"]
        (hit,) = (await server.call("recall", query="when do backups run?"))["hits"]
        assert (hit["path"], hit["lines"]) == (str(folder / "ops.md"), [5, 7])


async def test_the_three_doors_give_the_same_json(docs):
    folder = docs({"index.md": "# Home\n[[Orla]] [[Nowhere]]"})
    with graphkb.open() as kb:
        stored = kb.remember("Orla owns billing", about="Orla", tags="eu")
        kb.ingest(folder)
        kb.link("Orla", "Home")
        kb.write_page("Runbook", "Restart it.")
        calls = {  # each leaves the store as it is
            "remember": {"text": "Orla owns billing"},
            "recall": {"query": "orla"},
            "open_nodes": {"names": "Orla"},
            "overview": {},
            "update": {"id": stored.id, "tags": "eu"},
            "forget": {"ids": "Nobody"},
            "link": {"source": "Orla", "target": "Home"},
            "history": {"id": stored.id},
            "write_page": {"title": "Runbook", "text": "Restart it."},
            "ingest": {"path": str(folder)},
            "lint": {},
            "cypher": {"query": "MATCH (n:Memory) RETURN n.text, n.status"},
            "visualize": {},
        }
        assert list(calls) == TOOLS
        async with assistant() as server:
            for name, arguments in calls.items():
                words = [
                    word
                    for key, value in arguments.items()
                    for word in (["--tags", value] if key == "tags" else [value])
                ]
                from_tool = await server.call(name, **arguments)
                assert from_tool == command(name.replace("_", "-"), *words)
                assert without_empties(from_tool) == without_empties(
                    getattr(kb, name)(**arguments).model_dump(mode="json")
                )


async def test_errors_reach_the_model_and_the_server_carries_on():
    async with assistant("--project", "shop") as server:
        assert "no argument 'content'" in await server.error("remember", text="x", content="y")
        assert "The tools are remember" in await server.error("memory.store")
        assert "1 MiB" in await server.error("remember", text="x" * 2_000_000)
        assert "m_aaaaaaaaaa" in await server.error("history", id="m_aaaaaaaaaa")
        await server.call("remember", text="Elsewhere", project="other")
        result = await server.client.call_tool("overview")
        assert result.structured_content is None
        assert json.loads(result.content[0].text)["counts"]["memories"] == 0
        assert len((await server.call("recall", query="elsewhere", project="other"))["hits"]) == 1


async def test_a_store_that_cannot_be_opened_is_an_error_on_each_call_until_it_can(store):
    store.write_text("a file")
    async with assistant() as server:
        assert "must be a folder" in await server.error("recall", query="x")
        store.unlink()
        assert (await server.call("recall", query="x"))["hits"] == []


async def test_a_server_acts_as_one_agent():
    command("remember", "Private to ada", "--agent", "ada")
    async with assistant() as default, assistant(env={"GRAPHKB_AGENT": "ada"}) as ada:
        assert [len((await each.call("recall", query="private"))["hits"]) for each in (default, ada)] == [0, 1]


def test_a_slow_query_does_not_hold_up_other_calls():
    with RawServer() as server:
        server.call("overview")
        slow = "UNWIND range(1, 3000) AS a UNWIND range(1, 3000) AS b RETURN sum(a * b)"
        server.send("tools/call", {"name": "cypher", "arguments": {"query": slow}})
        server.send("tools/call", {"name": "remember", "arguments": {"text": "Quick"}})
        assert [server.receive()["id"] for _ in range(2)] == [server.number, server.number - 1]
    assert server.process.returncode == 0


async def test_a_long_ingest_reports_progress(docs):
    folder, reports = docs({f"{number}.md": "[x](y.md) words\n\n" * 50 for number in range(400)}), []

    async def note(done, total, message):
        reports.append((message, total))

    async with assistant() as server:
        await server.client.call_tool("ingest", {"path": str(folder)}, progress_callback=note)
    assert ("Ingesting", 400) in reports
