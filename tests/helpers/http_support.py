"""Real MCP servers on loopback."""

import http.client
import json
import re
import subprocess
from contextlib import closing, contextmanager

import forked

TOKENS = {"AGENT_CREDENTIALS": "ann:token-a:with-colon, bo : token-b ,malformed"}
ANN, BO = {"Authorization": "Bearer token-a:with-colon"}, {"Authorization": "bEaReR token-b"}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}}


class Web:
    """Sends the token that the server printed, if it printed one."""

    def __init__(self, url, token=None):
        self.url, self.port, self.token = url, int(re.search(r":(\d+)", url)[1]), token
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    def open(self, method, path, headers=None, body=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        usual = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "Connection": "close",
        }
        connection.request(
            method, path, body and json.dumps({"jsonrpc": "2.0"} | body), usual | self.headers | (headers or {})
        )
        return closing(connection.getresponse())

    def ask(self, *request):
        with self.open(*request) as response:
            text = response.read().decode()
        return response.status, json.loads(
            text.rpartition("data: ")[2] if text.startswith("event:") else text or "null"
        )

    def session(self, headers=None):
        with self.open("POST", "/mcp", headers, {"id": 0, "method": "initialize", "params": HELLO}) as response:
            assert (response.status, response.headers["Content-Type"]) == (200, "text/event-stream")
            response.read()
        session = {"Mcp-Session-Id": response.headers["Mcp-Session-Id"]}
        self.ask("POST", "/mcp", (headers or {}) | session, {"method": "notifications/initialized"})
        return session

    def call(self, headers, tool, **arguments):
        status, reply = self.ask(
            "POST", "/mcp", headers, {"id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        )
        return reply["result"]["content"][0]["text"] if status == 200 else (status, reply)


@contextmanager
def serving(*arguments, env=None, program=None):
    process = forked.start(["serve", "--port", "0", *arguments], env, program, stderr=subprocess.PIPE)
    with process.stdin, process.stdout, process.stderr:
        try:
            # A warning about the store may come first.
            announced = next(line for line in process.stderr if line.startswith(b"graphkb: Serving at"))
            token = None if "AGENT_CREDENTIALS" in (env or {}) else next(process.stderr).split()[-1].decode()
            if token:
                assert next(process.stderr).startswith(b"The token is kept in")
            yield Web(re.search(r"http://127\.0\.0\.1:\S+", announced.decode())[0], token)
        finally:
            process.terminate()
            process.wait(30)
        log = process.stderr.read().decode()
    assert (process.returncode, "Traceback" in log, "token-" in log) == (0, False, False), log
