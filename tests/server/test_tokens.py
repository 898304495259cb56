"""Every listener needs a token, which is made for the user and goes nowhere that others can read."""

import json
import os
import pkgutil
import re
import subprocess
import tempfile
import time
import zipfile
from contextlib import contextmanager
from pathlib import Path

import forked
import pytest
from dashboard_support import Web, dashboard
from http_support import ANN, HELLO, TOKENS, serving
from http_support import Web as Server
from ports import free_ports
from support import RawServer

from graphkb.server import tokens

posix = pytest.mark.skipif(os.name != "posix", reason="file modes")
INITIALIZE = {"id": 0, "method": "initialize", "params": HELLO}


@contextmanager
def command(*arguments, env=None, **streams):
    process = forked.start(arguments, env, **streams)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(30)
        for stream in (getattr(process, name, None) for name in ("stdin", "stdout", "stderr")):
            if stream:
                stream.close()


def once_written(file, words):
    deadline = time.monotonic() + 60
    while not (file.exists() and words in file.read_text()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return file.read_text()


@pytest.mark.parametrize("module", ["dashboard", pytest.param("compat.kb_server", marks=pytest.mark.compat)])
def test_no_route_of_the_dashboard_answers_without_its_token(kb, module):
    memory = kb.remember("The safe opens with 4471").id
    with dashboard() as web:
        stranger = Web(web.url)
        for route in pkgutil.resolve_name(f"graphkb.{module}.routes:routes"):
            path = re.sub(r"\{project_id.*\}", "shop", route.path).format(id=memory, number=1)
            for headers in ({}, {"Authorization": "Bearer wrong"}, {"Cookie": f"token={web.token}"}):
                assert stranger.send(route.method, path, None, headers, project_id="shop").status == 401, path
        assert stranger.send("GET", "/api/changes", token="").status == 401
        page = stranger.send("GET", "/", token=web.token)
        assert (web.token in page.text, page.headers["Set-Cookie"]) == (False, None)
        assert (
            web.get(f"/api/nodes/{memory}")["id"]
            == stranger.get(f"/api/nodes/{memory}", token=web.token)["id"]
            == memory
        )


@pytest.mark.parametrize(
    ("flag", "request_"), [("--http", ("POST", "/mcp", {}, INITIALIZE)), ("--sse", ("GET", "/sse"))]
)
def test_a_server_without_credentials_makes_a_token_and_tells_others_only_that_it_works(flag, request_):
    with serving(flag) as web:
        for stranger in (Server(web.url), Server(web.url, "wrong")):
            with stranger.open(*request_) as refused:
                assert refused.status == 401
            assert stranger.ask("GET", "/health") == (200, {"status": "ok"})
        with web.open(*request_) as admitted:
            assert admitted.status == 200


@pytest.mark.slow
@posix
def test_the_token_outlasts_a_restart_and_stays_out_of_the_store_and_its_backup(store, tmp_path):
    with serving("--http") as web:
        assert "stored" in web.call(web.session(), "remember", text="The kiln is fired on Fridays")
    with serving("--http") as again:
        assert again.token == web.token != tokens.kept("http", str(tmp_path / "other")).token
    with command("backup", tmp_path / "backup.zip") as backup:
        assert backup.wait(60) == 0
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        assert not any(web.token.encode() in archive.read(name) for name in archive.namelist())
    (file,) = (each for each in tmp_path.rglob("*") if each.is_file() and web.token.encode() in each.read_bytes())
    assert (file.is_relative_to(store), file.stat().st_mode & 0o777) == (False, 0o600)
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    assert subprocess.run(["git", "check-ignore", "-q", file]).returncode == 0

    with serving("--http", env=TOKENS) as configured:
        assert Server(configured.url, web.token).ask("POST", "/mcp", {}, INITIALIZE)[0] == 401
    file.unlink()
    assert tokens.kept("http", None).token != web.token


@posix
def test_a_log_that_others_can_read_gets_the_tokens_file_instead(tmp_path):
    with tempfile.TemporaryDirectory(dir="/tmp") as shared:
        Path(shared).chmod(0o755)
        log = Path(shared) / "server.log"
        with log.open("w") as output:
            log.chmod(0o644)
            with command("serve", "--http", "--port", "0", stderr=output):
                printed = once_written(log, "is kept in")
    kept = tokens.kept("http", None)
    assert (kept.token in printed, str(kept.file) in printed) == (False, True)


@posix
def test_the_systems_journal_counts_as_read_by_others(monkeypatch):
    reading, writing = os.pipe()
    with os.fdopen(reading), os.fdopen(writing, "w") as output:
        assert not tokens.is_read_by_others(output)
        monkeypatch.setenv("JOURNAL_STREAM", f"{os.fstat(writing).st_dev}:{os.fstat(writing).st_ino}")
        assert tokens.is_read_by_others(output)


@posix
def test_the_browser_is_given_a_private_file_and_not_the_token(tmp_path):
    browser, given = tmp_path / "browser", tmp_path / "arguments"
    browser.write_text(f'#!/bin/sh\necho "$@" > {given}\n')
    browser.chmod(0o700)
    with command("dashboard", env={"BROWSER": str(browser)}) as process:
        printed = Web(process.stdout.readline().decode().strip())
        file = Path(once_written(given, "\n").strip().removeprefix("file://"))
        assert (printed.token in str(file), file.stat().st_mode & 0o777) == (False, 0o600)
        assert printed.link in file.read_text()
        assert printed.get("/api/changes")["changes"] == []


@pytest.mark.slow
@pytest.mark.compat
def test_on_a_chosen_port_the_users_token_lasts_and_an_assistants_does_not():
    (port,) = free_ports(1)
    with RawServer("--profile", "kb-server", env={"DASHBOARD_PORT": str(port)}) as server:
        assistants = Web(server.call("dashboard_projects")["dashboard_url"])
        assert Web(assistants.url).send("GET", "/api/projects").status == 401
        assert assistants.get("/api/projects") == []
    users = Web(f"{assistants.url}/?token={tokens.kept('dashboard', None).token}")
    with command("dashboard", "--port", port) as process:
        assert process.stdout.readline().decode().strip() == users.link
        assert [each.send("GET", "/api/projects").status for each in (users, assistants)] == [200, 401]


@pytest.mark.slow
@pytest.mark.compat
def test_an_agent_that_is_kept_apart_is_not_given_the_dashboards_token():
    (port,) = free_ports(1)
    with serving("--http", "--profile", "kb-server", env=TOKENS | {"DASHBOARD_PORT": str(port)}) as web:
        link = json.loads(web.call(ANN | web.session(ANN), "dashboard_projects"))["dashboard_url"]
        assert [Web(link).send("GET", "/api/projects", None, headers).status for headers in ({}, ANN)] == [401, 401]
