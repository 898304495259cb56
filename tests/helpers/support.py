"""Real doors for tests: the command line and MCP servers, each in a process of its own."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path

import forked
import pytest
from forked import COMMAND
from mcp import Client, StdioServerParameters

SEEDS = range(int(os.environ.get("MODEL_SEEDS", "1")))  # of the tests that compare random calls with a model


def unavailable(reason):
    """CI sets REQUIRE_ALL, so that nothing is skipped there unnoticed."""
    (pytest.fail if os.environ.get("REQUIRE_ALL") else pytest.skip)(reason)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def node_program(name):
    path = Path(__file__).parents[1] / "node" / "node_modules" / ".bin" / name
    if not (path.exists() and shutil.which("node")):
        unavailable(f"{name} is not installed; run: npm install --prefix tests/node")
    return str(path)


class ToolError(Exception):
    def __init__(self, text, code=None):
        super().__init__(text)
        self.code = code


class Door:
    """A profile's tools without a transport, as one caller."""

    def __init__(self, service, agent=None, user=""):
        self.service, self.caller = service, service.caller_for(agent, user)

    def as_(self, agent, user=""):
        return Door(self.service, agent, user)

    def reply(self, tool, /, **arguments):
        return self.service.call(tool, arguments, self.caller)

    def __call__(self, tool, **arguments):
        reply = self.reply(tool, **arguments)
        if reply.is_error or reply.error_code:
            raise ToolError(reply.text, reply.error_code)
        return json.loads(reply.text) if reply.text[0] in "[{" else reply.text


def entity(name, kind="thing", *observations):
    return {"name": name, "entityType": kind, "observations": list(observations)}


def relation(source, target, kind="knows"):
    return {"from": source, "to": target, "relationType": kind}


def run(*arguments, env=None, stdin=b""):
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        given.write(stdin)
        given.seek(0)
        process = forked.start(arguments, env, stdin=given, stdout=output, stderr=errors)
        try:
            code = process.wait(120)
        finally:
            process.kill()
        output.seek(0)
        errors.seek(0)
        return subprocess.CompletedProcess(arguments, code, output.read(), errors.read())


def command(*arguments, **options):
    done = run(*arguments, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


class Assistant:
    """The SDK's client, with replies decoded."""

    def __init__(self, client):
        self.client = client

    async def call(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        (item,) = result.content
        assert not result.is_error, item.text
        return json.loads(item.text)

    async def error(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.content
        return result.content[0].text


@asynccontextmanager
async def assistant(*arguments, env=None, **options):
    server = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "serve", *arguments], env=os.environ | (env or {})
    )
    async with Client(server, **options) as client:
        yield Assistant(client)


class RawServer:
    """A server spoken to in bare JSON-RPC, so that a test can kill it in the middle of a call."""

    def __init__(self, *arguments, env=None, program=None):
        self.process = forked.start([] if program else ["serve", *arguments], env, program)
        self.number = 0
        client = {"name": "test", "version": "0"}
        self.send("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self.receive()
        self.write({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def write(self, message):
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def send(self, method, parameters):
        self.number += 1
        self.write({"jsonrpc": "2.0", "id": self.number, "method": method, "params": parameters})

    def receive(self):
        line = self.process.stdout.readline()
        if not line.endswith(b"\n"):
            raise BrokenPipeError
        return json.loads(line)

    def request(self, method, parameters):
        self.send(method, parameters)
        return self.receive()

    def call(self, tool, **arguments):
        result = self.request("tools/call", {"name": tool, "arguments": arguments})["result"]
        assert not result.get("isError"), result
        return json.loads(result["content"][0]["text"])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.process.stdin.close()
        except BrokenPipeError:
            self.process.kill()
        self.process.wait(60)
        self.process.stdout.close()


def found(kb, query, **options):
    return [hit.id for hit in kb.recall(query, **options).hits]


def texts(kb, query, **options):
    return [hit.text for hit in kb.recall(query, **options).hits]


def memory_texts(kb):
    return sorted(node["text"] for _, node in kb.to_networkx().nodes(data=True) if node["kind"] == "memory")


def edges(kb):
    """Every edge as (source title, type, target title)."""
    graph = kb.to_networkx()
    titles = dict(graph.nodes(data="title"))
    return sorted((titles[source], kind, titles[target]) for source, target, kind in graph.edges(data="type"))


def node(kb, name, **options):
    (opened,) = kb.open_nodes([name], **options).nodes
    return opened


def check_schema(schema):
    assert schema.keys() <= {"type", "description", "default", "enum", "items", "properties", "required"}
    assert schema["type"] in ("object", "array", "string", "integer", "boolean")
    assert (schema["type"] == "array") == ("items" in schema)
    assert all(isinstance(choice, str) for choice in schema.get("enum", ()))
    assert set(schema.get("required", ())) <= schema.get("properties", {}).keys()
    for inner in [*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else [])]:
        check_schema(inner)
