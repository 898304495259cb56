"""Input past a limit is refused by name at every door, under caps on memory and CPU time. FUZZ_SCALE=2 tries more."""

import http.client
import json
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import http_support
import limit_cases
import pytest
from dashboard_support import dashboard
from limit_cases import LONG, MIB, PROFILES
from support import RawServer, memory_texts

import graphkb
from graphkb.transfer.backup import restore

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory"),
    pytest.mark.slow,
]

SERVED = ("j5ed", "kb-server", "hyperkb", "memorykit", "native")
CPU_SECONDS = 600 if LONG else 60
ADDRESS_SPACE = 6 << 30  # the graph engine reserves gigabytes that it never touches


def capped(code, memory=ADDRESS_SPACE):
    caps = f"setrlimit(RLIMIT_AS, ({memory}, -1)); setrlimit(RLIMIT_CPU, ({CPU_SECONDS}, -1))"
    path = f"sys.path.append({str(Path(__file__).parents[1] / 'helpers')!r})"
    return [sys.executable, "-c", f"import sys; from resource import *; {caps}; {path}; {code}"]


def run_capped(check, **options):
    done = subprocess.run(capped(f"import limit_cases; limit_cases.{check}", **options), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]


COMMAND = capped("from graphkb.cli.main import main; main()")


def hold_served_limits(request, most=None):
    def call(tool, arguments):
        reply = request({"name": tool, "arguments": arguments})
        if "error" in reply:
            return reply["error"]["message"]
        return limit_cases.refusal(reply["result"]["content"][0]["text"], reply["result"].get("isError"))

    limit_cases.hold_limits(call, [limit for name in SERVED for limit in PROFILES[name][:most]])


def test_python_holds_each_limit():
    run_capped("check_python()")


def test_the_command_line_holds_each_limit():
    run_capped("check_command_line()")


@pytest.mark.compat
def test_the_profiles_whose_tools_j5ed_hides_hold_each_limit():
    run_capped("check_profiles('official', 'simple')")


@pytest.mark.compat
def test_no_argument_of_any_tool_takes_an_endless_list_or_text_or_breaks_on_a_bad_one():
    run_capped("check_every_argument()")


@pytest.mark.compat
def test_a_server_on_standard_input_holds_each_limit_and_outlasts_json_that_is_too_deep_to_parse():
    with RawServer(program=[*COMMAND, "serve", "--profile", ",".join(SERVED)]) as server:
        server.process.stdin.write(b'{"jsonrpc":"2.0","id":0,"method":"tools/call","params":' + b"[" * MIB + b"\n")
        server.process.stdin.flush()
        assert server.receive()["error"]["code"] == -32700
        hold_served_limits(lambda call: server.request("tools/call", call))


@pytest.mark.compat
def test_an_http_server_holds_each_limit_and_that_of_a_request(tmp_path):
    with http_support.serving(
        "--http", "--allow-path", tmp_path, "--profile", ",".join(SERVED), program=COMMAND
    ) as web:
        session = web.session()
        headers = (
            web.headers
            | session
            | {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        )

        def post(body, more=None):
            with closing(http.client.HTTPConnection("127.0.0.1", web.port, timeout=60)) as connection:
                connection.request("POST", "/mcp", body, headers | (more or {}))
                reply = connection.getresponse()
                return reply.status, b"limit of 16 MiB" in reply.read()

        ping = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"}).encode()
        assert post(ping.ljust(16 * MIB + 1)) == (413, True)
        assert post(b"", {"Content-Length": str(1 << 40)}) == (413, True)
        assert post(iter([ping.ljust(16 * MIB), b" "])) == (413, True)  # in chunks, with no length
        assert post(b"[" * MIB) == (400, False)
        assert post(ping.ljust(16 * MIB)) == (200, False)
        hold_served_limits(
            lambda call: web.ask("POST", "/mcp", session, {"id": 1, "method": "tools/call", "params": call})[1],
            None if LONG else 1,
        )


def test_the_dashboard_holds_its_limit_on_a_body():
    body = b'{"project_id": "shop", "title": "Kiln"}'
    with dashboard() as web:
        for size in (MIB + 1, 12 * MIB):
            status, message = web.refusal("POST", "/api/document", body.ljust(size))
            assert (status, "limit of 1 MB" in message) == (400, True)
        assert web.write("POST", "/api/document", body.ljust(MIB))[0] < 300
        assert len(web.get("/api/changes", project_id="shop")["changes"]) == 1


def test_small_files_that_would_expand_are_refused_in_little_memory():
    run_capped("check_expanding_files()", memory=512 * MIB)


def test_a_backup_that_would_fill_the_disk_is_not_unpacked(kb, tmp_path, monkeypatch):
    kb.remember("The kiln runs at night")
    kb.backup("backup.zip")
    with monkeypatch.context() as patch:
        usage = shutil.disk_usage(tmp_path)._replace(free=1000)
        patch.setattr(shutil, "disk_usage", lambda _: usage)
        with pytest.raises(graphkb.StorageError, match="has 1,000 free"):
            restore("other", "backup.zip")
    restore("other", "backup.zip")
    with graphkb.open("other", "shop") as restored:
        assert memory_texts(restored) == ["The kiln runs at night"]


def test_parsers_read_repetitive_texts_within_the_caps():
    run_capped("check_repetitive_texts()")


@pytest.mark.compat
def test_phrases_are_ranked_in_repetitive_texts_within_the_caps():
    run_capped("check_repetitive_phrases()")


def test_repetitive_memories_of_the_largest_size_are_stored_and_found_within_the_caps():
    run_capped("check_repetitive_memories()")
