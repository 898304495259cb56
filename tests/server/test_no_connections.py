"""With the model at hand, nothing tries to leave the machine. Each run is traced in a network namespace of its own."""

import os
import re
import shutil
import subprocess

import pytest
from forked import COMMAND
from support import RawServer, unavailable

pytestmark = pytest.mark.slow

ISOLATED = ["unshare", "--map-root-user", "--net"]


@pytest.fixture
def traced(tmp_path, model, monkeypatch):
    """The command, with every use of a socket by any of its threads and children written to `calls.log`."""
    if not (shutil.which("strace") and shutil.which("unshare")) or subprocess.run([*ISOLATED, "true"]).returncode:
        unavailable("this needs strace, and the right to make a network namespace")
    for name in list(os.environ):
        if "TELEMETRY" in name or name in ("CI", "GITHUB_ACTIONS", "DO_NOT_TRACK"):  # libraries keep quiet for these
            monkeypatch.delenv(name)
    tracing = ["strace", "--seccomp-bpf", "-fqq", "-e", "trace=%network", "-o", tmp_path / "calls.log"]
    return [*ISOLATED, *tracing, *COMMAND]


def attempts(folder):
    """Calls that name an address, and what a library has queued to send later."""
    calls = (folder / "calls.log").read_text().splitlines()
    queued = [str(each) for each in (folder / "home").rglob("*") if "onnxruntime" in each.name.lower()]
    return [call for call in calls if re.search(r"(?:connect|send\w*)\(.*AF_INET", call)] + queued


def test_the_demo_attempts_no_connection(traced, tmp_path):
    done = subprocess.run([*traced, "demo"], capture_output=True, timeout=120, check=True)
    assert b"backups" in done.stdout and b"keywords only" not in done.stdout
    assert attempts(tmp_path) == []


def test_a_session_attempts_no_connection(traced, tmp_path, docs):
    with RawServer(program=[*traced, "serve"]) as server:
        server.call("remember", text="Peanuts give Mara a severe reaction")
        server.call(
            "ingest", path=str(docs({"a.md": "# Kiln\n\n[[b]]", "b.csv": "name,price\nCafé,3".encode("cp1252")}))
        )
        assert "Peanuts" in server.call("recall", query="any food allergies?")["hits"][0]["text"]
        server.call("cypher", query="MATCH (m:Memory) RETURN count(m)")
        server.call("visualize")
    assert attempts(tmp_path) == []
