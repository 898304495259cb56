import itertools
import os
import signal
import time
from contextlib import ExitStack, closing
from datetime import datetime
from pathlib import Path

import postgres_server
import pytest
import s3_server
from hypothesis import settings
from support import Door, unavailable
from sync_support import Machine

import graphkb
from graphkb import config
from graphkb.model import times
from graphkb.server.service import Service
from graphkb.store.vectors import loading

OUR_VARIABLES = (
    *("GRAPHKB_", "CLAUDE_PROJECT_DIR", "XDG_STATE_HOME", "BROWSER", "AGENT_", "DEFAULT_AGENT_ID", "MEMORY", "DB_PATH"),
    *("OBSIDIAN_", "DATA_DIR"),
    *("LOG_LEVEL", "MAX_CONTENT_SIZE", "MAX_KB_", "MAX_MEMORY_", "DASHBOARD_", "ENABLE_QDRANT", "QDRANT_", "HKB_"),
)
MODELS = os.environ.get("HF_HOME") or str(Path.home() / ".cache" / "huggingface")
os.environ["GRAPHKB_EMBEDDINGS"] = "off"  # for fixtures that outlast a test, too
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
# A background job ignores interrupts, and so would the processes that the tests start and interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that needs a database server or a browser is slow, if only for starting that, whatever the engine."""
    for item in items:
        if {"s3", "postgres", "browser"} & set(item.fixturenames):
            item.add_marker("slow")
            item.add_marker("one_engine")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the developer's own store, project or agent."""
    for name in list(os.environ):
        if name.startswith(OUR_VARIABLES) and name not in ("GRAPHKB_ENGINE", "GRAPHKB_EMBEDDINGS"):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.setenv("GRAPHKB_STORE", str(tmp_path / "store"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def model(monkeypatch):
    """Turns the default embedding model on. List it before `kb` or `door`."""
    monkeypatch.setenv("HF_HOME", MODELS)
    monkeypatch.delenv("GRAPHKB_EMBEDDINGS")
    load = loading.begin(config.DEFAULT_MODEL)
    load.ended.wait()
    if not load.model:
        unavailable(load.problem)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture(scope="session")
def postgres():
    if not postgres_server.programs():
        unavailable("PostgreSQL is not installed; run: apt-get install postgresql")
    with closing(postgres_server.Postgres("fsync=off")) as server:  # its writes outlive it all the same
        yield server


@pytest.fixture
def team(postgres, monkeypatch):
    """Puts the journal into a new database, and returns its URL. List it before `kb` or `door`."""
    with postgres.database() as url:
        monkeypatch.setenv("GRAPHKB_JOURNAL", url)
        yield url


@pytest.fixture
def member(team, tmp_path):
    """Opens the team's journal with a new folder, as another machine would."""
    numbers = itertools.count()
    with ExitStack() as stack:
        yield lambda: stack.enter_context(graphkb.open(tmp_path / f"machine{next(numbers)}", "global"))


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=[pytest.mark.slow, pytest.mark.one_engine])])
def backend(request):
    """Runs a test on each kind of journal. List it before `kb` or `door`."""
    if request.param == "postgres":
        request.getfixturevalue("team")
    return request.param


@pytest.fixture
def kb(store):
    with graphkb.open(store, "shop") as opened:
        yield opened


@pytest.fixture
def door():
    """Opens the named profiles on the test's store."""
    with ExitStack() as stack:
        yield lambda *names, **options: Door(stack.enter_context(closing(Service(names, **options))))


@pytest.fixture
def docs(tmp_path):
    """Writes files under one folder, and returns the folder."""
    root = tmp_path / "docs"
    root.mkdir()

    def write(files):
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return root

    return write


class Clock:
    def __init__(self):
        self.set("2026-03-04T12:00:00Z")

    def set(self, iso):
        self.now = times.from_datetime(datetime.fromisoformat(iso))

    def advance(self, days):
        self.now += int(days * times.DAY)


@pytest.fixture
def time_zone(monkeypatch):
    if not hasattr(time, "tzset"):
        pytest.skip("the time zone cannot be changed on this platform")

    def use(zone):
        monkeypatch.setenv("TZ", zone)
        time.tzset()

    yield use
    monkeypatch.undo()
    time.tzset()


@pytest.fixture
def clock(monkeypatch, time_zone):
    time_zone("UTC0")
    fake = Clock()
    monkeypatch.setattr(times, "now", lambda: fake.now)
    return fake


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def s3():
    if not s3_server.is_installed():
        unavailable(s3_server.MISSING)
    with closing(s3_server.Server()) as server:
        yield server


@pytest.fixture
def prefix(s3):
    return s3_server.Prefix(s3)


@pytest.fixture
def machine(prefix, tmp_path):
    """Opens the store of that name, which syncs with the test's prefix unless other settings are given."""
    with ExitStack() as stack:
        yield lambda name, settings=prefix.settings: stack.enter_context(closing(Machine(tmp_path / name, settings)))
