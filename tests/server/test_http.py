"""Real servers on loopback, over both HTTP transports."""

import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from http_support import ANN, BO, HELLO, TOKENS, serving
from mcp import Client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client
from starlette.datastructures import Headers
from support import COMMAND, Assistant, entity, node_program, run

import graphkb
from graphkb.server.gate import Gate, Refusal

pytestmark = pytest.mark.slow


@pytest.mark.anyio
@pytest.mark.parametrize(("flag", "mode"), [("--http", "auto"), ("--http", "legacy"), ("--sse", "legacy")])
@pytest.mark.compat
async def test_the_sdks_client_uses_every_profile_as_its_tokens_agent(flag, mode):
    with serving(flag, "--profile", "simple,official,j5ed,native", env=TOKENS) as web:
        for headers, expected in ((ANN, 1), (BO, 0)):
            async with create_mcp_http_client(headers) as connection:
                transport = (
                    sse_client(web.url, headers)
                    if flag == "--sse"
                    else streamable_http_client(web.url, http_client=connection)
                )
                async with Client(transport, mode=mode) as client:
                    if headers is ANN:
                        (created,) = await Assistant(client).call(
                            "create_entities", entities=[entity("Ada", "person", "Likes tea")]
                        )
                        assert "authored_by:ann" in created["observations"]
                    assert len((await Assistant(client).call("recall", query="tea"))["hits"]) == expected
                    resource = await client.read_resource("memory://knowledge-graph")
                    assert len(json.loads(resource.contents[0].text)["entities"]) == expected


@pytest.mark.anyio
@pytest.mark.compat
async def test_anchors_stay_with_a_session_or_else_with_the_agent_and_user():
    async def anchors(web, headers, mode="auto", **arguments):
        async with (
            create_mcp_http_client(headers) as connection,
            Client(streamable_http_client(web.url, http_client=connection), mode=mode) as client,
        ):
            await Assistant(client).call("hkb_session", action="anchor", **arguments)
            return (await Assistant(client).call("hkb_session", action="anchor"))["anchors"]

    with serving("--http", "--profile", "hyperkb", env=TOKENS) as web:
        assert await anchors(web, ANN, topics="pumps") == ["pumps"]
        assert await anchors(web, BO) == await anchors(web, ANN | {"X-User-Id": "noor"}) == []
        assert await anchors(web, ANN, "legacy") == []
        assert await anchors(web, ANN, "legacy", topics="ovens") == ["ovens"]
        assert await anchors(web, ANN) == ["pumps"]


def test_a_teams_server_names_its_storage(team):
    with serving("--http") as web:
        assert web.ask("GET", "/health")[1]["storage"] == "postgresql"


@pytest.mark.compat
def test_the_token_is_checked_on_every_request_and_a_session_is_its_agents_alone():
    with serving("--http", "--sse", "--profile", "j5ed", env=TOKENS) as web:
        session = web.session(ANN)
        assert "summary" in web.call(ANN | session, "read_graph")
        for headers, message in (
            ({}, "Authorization header required"),
            ({"Authorization": "Basic token-b"}, "Bearer token required"),
            ({"Authorization": "Bearer"}, "Bearer token required"),
            ({"Authorization": "Bearer token-a"}, "Invalid token"),
            ({"Authorization": "Bearer tökén"}, "Invalid token"),
        ):
            assert web.call(headers | session, "read_graph") == (401, {"error": message})
            assert web.ask("DELETE", "/mcp", headers | session)[0] == 401
        assert web.call(BO | session, "read_graph")[0] == 400
        assert web.call(ANN | {"Mcp-Session-Id": "unknown"}, "read_graph")[0] == 400

        assert web.ask("GET", "/health") == (
            200,
            {
                "status": "ok",
                "name": "graphkb",
                "version": graphkb.__version__,
                "transport": "streamable-http",
                "activeSessions": 1,
                "defaultAgentId": "default",
                "tenantIsolation": True,
                "storage": "sqlite",
            },
        )
        assert web.ask("DELETE", "/mcp", ANN | session)[0] == 200
        assert web.ask("GET", "/health")[1]["activeSessions"] == 0


@pytest.mark.compat
def test_the_user_is_fixed_when_the_session_opens():
    with serving("--http", "--profile", "j5ed", env={"DEFAULT_AGENT_ID": "planner"}) as web:
        noor, eli = web.session({"X-User-Id": "noor"}), web.session({"X-User-Id": "eli"})
        created = json.loads(web.call(noor, "create_entities", entities=[entity("Diary")]))
        assert created[0]["observations"][::2] == ["authored_by:planner", "user_id:noor"]
        assert "Diary" not in web.call(eli | {"X-User-Id": "noor"}, "read_graph", force=True)
        assert "Diary" in web.call(web.session(), "read_graph", force=True)


def test_sse_posts_need_the_streams_own_token():
    with serving("--sse", env=TOKENS) as web:
        assert web.ask("GET", "/sse")[0] == 401
        with web.open("GET", "/sse", ANN) as stream:
            address = [stream.readline() for _ in range(2)][1].decode().removeprefix("data: ").strip()
            assert address.startswith("/messages?sessionId=")
            hello = {"id": 0, "method": "initialize", "params": HELLO}
            assert web.ask("POST", address, {}, hello)[0] == 401
            for path, headers in ((address, BO), ("/messages?sessionId=unknown", ANN)):
                assert web.ask("POST", path, headers, hello) == (404, {"error": "Session not found"})
            with web.open("POST", address, ANN, hello) as accepted:
                assert accepted.status == 202
            health = web.ask("GET", "/health", ANN)[1]
            assert (health["activeSessions"], "transport" in health) == (1, False)


@pytest.mark.parametrize("flag", ["--http", "--sse"])
def test_a_foreign_host_or_origin_is_refused(flag):
    with serving(flag, "--allow-host", "memory.example") as web:
        for path in ("/health", "/mcp", "/sse"):
            assert web.ask("GET", path, {"Host": f"localhost.evil.example:{web.port}"})[0] == 421
            for origin in (
                "http://evil.example",
                "null",
                "http://localhost@evil.example",
                "http://evil.example/@localhost",
            ):
                assert web.ask("GET", path, {"Origin": origin})[0] == 403
        for headers in (
            {"Origin": "http://localhost:6274"},
            {"Host": "Memory.example", "Origin": "https://memory.example"},
        ):
            assert web.ask("GET", "/health", headers)[0] == 200


def test_a_public_address_still_checks_host_and_origin():
    gate = Gate("0.0.0.0", [], [("ann", "token")])
    gate.check_place(Headers({"host": "192.0.2.7:3100"}))
    for headers in ({"host": "evil.example"}, {"host": "192.0.2.7", "origin": "http://192.0.2.99"}):
        with pytest.raises(Refusal):
            gate.check_place(Headers(headers))


@pytest.mark.parametrize("credentials", ["just-a-token", "ann:same,bo:same"])
def test_unusable_credentials_stop_the_server_instead_of_opening_it(credentials):
    done = run("serve", "--http", "--port", "0", env={"AGENT_CREDENTIALS": credentials})
    assert (done.returncode, b"AGENT_CREDENTIALS" in done.stderr) == (2, True)


@pytest.mark.compat
def test_files_are_reached_only_under_an_allowed_path(docs, tmp_path):
    folder = docs({"open/a.md": "alpha", "open-not/b.md": "bravo", "open-not/package.json": '{"name": "read-it"}'})
    (folder / "open" / "out").symlink_to(folder / "open-not")
    inner_store = {"GRAPHKB_STORE": str(folder / "open" / "store")}
    with serving("--http", "--profile", "simple,native", "--allow-path", folder / "open", env=inner_store) as web:
        session = web.session()
        assert json.loads(web.call(session, "ingest", path=str(folder / "open")))["added"] == 1
        for place in ("open-not", "open/../open-not", "open/out", "open/store/cache"):
            assert "--allow-path" in web.call(session, "ingest", path=str(folder / place))
            assert "--allow-path" in web.call(session, "visualize", output=str(folder / place / "x.html"))
            assert "--allow-path" in web.call(session, "export_to_obsidian", vaultPath=str(folder / place))
        assert "read-it" not in web.call(session, "overview", project=str(folder / "open-not"))
        assert web.call({"Mcp-Session-Id": "unknown"}, "overview")[0] == 404
    assert sorted(path.name for path in (folder / "open-not").iterdir()) == ["b.md", "package.json"]
    with serving("--http") as web:
        assert "--allow-path" in web.call(web.session(), "ingest", path=str(folder / "open"))


def test_many_slow_calls_do_not_stall_another_client():
    with serving("--http") as web, ThreadPoolExecutor(6) as pool:
        slow = "UNWIND range(1, 3000) AS a UNWIND range(1, 3000) AS b RETURN sum(a * b)"
        quick, sessions = web.session(), [web.session() for _ in range(6)]
        jobs = [pool.submit(web.call, session, "cypher", query=slow) for session in sessions]
        for number in range(5):
            assert "stored" in web.call(quick, "remember", text=f"Note {number}")
        assert not all(job.done() for job in jobs)
        assert all("rows" in job.result() for job in jobs)


def test_health_is_not_green_while_the_store_is_broken(store):
    store.write_text("a file")
    with serving("--http") as web:
        status, report = web.ask("GET", "/health")
        assert (status, report["status"], str(store) in json.dumps(report)) == (503, "error", False)
        store.unlink()
        assert web.ask("GET", "/health")[0] == 200
        shutil.rmtree(store)
        assert "stored" not in web.call(web.session(), "remember", text="Note")
        assert web.ask("GET", "/health")[0] == 503


@pytest.mark.parametrize("flag", ["", "--http", "--sse"])
def test_the_inspectors_command_line_lists_and_calls_tools(flag, tmp_path):
    def inspect(target, *arguments):
        # This release looks for its package.json one folder above the working directory.
        program = node_program("mcp-inspector-cli")
        done = subprocess.run(
            [program, "--cli", *target, *arguments],
            capture_output=True,
            text=True,
            timeout=60,
            cwd=Path(program).resolve().parent,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def use(target):
        assert len(inspect(target, "--method", "tools/list")["tools"]) == 13
        inspect(
            target, "--method", "tools/call", "--tool-name", "remember", "--tool-arg", "text=Likes tea", 'tags=["a"]'
        )
        reply = inspect(target, "--method", "tools/call", "--tool-name", "recall", "--tool-arg", "query=tea")
        assert json.loads(reply["content"][0]["text"])["hits"][0]["tags"] == ["a"]

    if flag:
        with serving(flag) as web:
            use([f"{web.url}?token={web.token}", "--transport", flag[2:]])
    else:
        use([*COMMAND, "serve"])
