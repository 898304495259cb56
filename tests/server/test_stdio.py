"""A real server on standard input answers whatever it is sent, and goes on."""

import json
import sys
from pathlib import Path

import pytest
from support import RawServer

MIB = 1 << 20
PARSE_ERROR, INVALID_REQUEST = -32700, -32600


def replies_to(server, *parts):
    """Everything that the server says before it answers a ping."""
    server.process.stdin.writelines(parts)
    server.send("ping", {})
    return list(iter(server.receive, {"jsonrpc": "2.0", "id": server.number, "result": {}}))


def errors(replies):
    return [(each["id"], each["error"]["code"]) for each in replies]


def peak_bytes(process):
    return int(Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) << 10


def test_a_line_that_is_not_a_request_gets_an_error_and_the_server_goes_on():
    cases = {
        b"hello": [(None, PARSE_ERROR)],
        b'{"jsonrpc": "2.0", "id": 70, "method": "pi': [(None, PARSE_ERROR)],
        b"{'jsonrpc': '2.0'}": [(None, PARSE_ERROR)],
        b"\0\xff\xfe": [(None, PARSE_ERROR)],
        b"42": [(None, INVALID_REQUEST)],
        b"null": [(None, INVALID_REQUEST)],
        b"{}": [(None, INVALID_REQUEST)],
        b'[{"jsonrpc": "2.0", "id": 71, "method": "ping"}]': [(None, INVALID_REQUEST)],
        b'{"jsonrpc": "2.0", "id": 72}': [(72, INVALID_REQUEST)],
        b'{"id": "x", "method": "ping"}': [("x", INVALID_REQUEST)],
        b'{"jsonrpc": "2.0", "method": 1}': [(None, INVALID_REQUEST)],
        b'{"jsonrpc": "2.0", "id": 73, "error": "no"}': [(None, INVALID_REQUEST)],
        b" \r": [],
        b'{"jsonrpc": "2.0", "method": "notifications/unheard-of"}': [],
        b'{"jsonrpc": "2.0", "id": null, "error": {"code": -32700, "message": "Parse error"}}': [],
    }
    with RawServer() as server:
        assert {line: errors(replies_to(server, line, b"\n")) for line in cases} == cases


def test_text_in_another_encoding_is_refused_and_not_stored_garbled():
    call = {"name": "remember", "arguments": {"text": "The café opens at nine"}}
    line = json.dumps({"jsonrpc": "2.0", "id": 70, "method": "tools/call", "params": call}, ensure_ascii=False) + "\n"
    with RawServer() as server:
        server.process.stdin.write(line.encode("cp1252"))
        server.process.stdin.flush()
        refused = server.receive()
        assert (refused["id"], "UTF-8" in refused["error"]["message"]) == (70, True)
        assert server.call("recall", query="opens")["hits"] == []


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory from /proc")
@pytest.mark.compat
def test_a_message_over_the_limit_is_refused_under_its_id_without_being_held():
    bulk, ping = [b"x" * MIB] * 100, b'{"jsonrpc": "2.0", "id": 70, "method": "ping"}'
    id_first = [b'{"jsonrpc":"2.0","id":70,"method":"ping","params":{"id":1,"text":"', *bulk, b'"}}\n']
    id_last = [b'{"method":"ping","params":{"id":1,"text":"', *bulk, b'"},"jsonrpc":"2.0","id":70}\r\n']
    under_header = [b"Content-Length: %d\r\n\r\n" % sum(map(len, id_first)), *id_first]
    with RawServer("--profile", "native,kb-server") as server:
        server.call("overview")
        before = peak_bytes(server.process)
        for parts in (id_first, id_last, under_header, [ping.ljust(16 * MIB + 1), b"\n"]):
            replies = replies_to(server, *parts)
            assert peak_bytes(server.process) - before < 40 * MIB
            assert errors(replies) == [(70, INVALID_REQUEST)]
            assert "limit of 16 MiB" in replies[0]["error"]["message"]
        assert replies_to(server, ping.ljust(16 * MIB), b"\n") == [{"jsonrpc": "2.0", "id": 70, "result": {}}]
