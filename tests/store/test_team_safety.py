"""A team beside a frozen server, a pooler, and whatever keeps PostgreSQL from erasing."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import postgres_server
import psutil
import psycopg
import pytest
from postgres_server import PASSWORD, Relay, sql
from support import eventually, memory_texts, unavailable

import graphkb
from graphkb.store.journal import postgres_log

pytestmark = pytest.mark.slow

SECRET = "swordfish-4471"
HUNG = 20  # seconds; far past the shortened deadlines


@pytest.fixture
def hurry(monkeypatch):
    """Shortens the deadlines, until the block ends."""

    @contextmanager
    def hurried():
        with monkeypatch.context() as patch:
            for name, seconds in {
                "postgres.ANSWER_SECONDS": 0.5,
                "postgres.LEAST_SECONDS": 0.3,
                "postgres_log.QUEUE_SECONDS": 1.0,
                "postgres_log.SETTLE_SECONDS": 0.3,
            }.items():
                patch.setattr(f"graphkb.store.journal.{name}", seconds)
            yield

    return hurried


@pytest.fixture
def pool():
    with ThreadPoolExecutor(16) as threads:
        yield threads


@pytest.fixture
def impatient_purge(monkeypatch):
    monkeypatch.setattr("graphkb.store.journal.erasing.HOLDER_SECONDS", 1.0)


def test_a_frozen_server_refuses_every_call_and_all_work_again_after_it(postgres, member, hurry, pool):
    kb = member()
    kb.remember("Before")
    with hurry(), postgres.frozen():
        calls = [pool.submit(call, f"During {number}") for number in range(6) for call in (kb.recall, kb.remember)]
        for call in (*calls, pool.submit(member)):
            assert "did not answer in time" in str(call.exception(HUNG))
    kb.remember("After")
    assert memory_texts(member()) == ["After", "Before"]


def test_a_commit_into_a_silent_network_is_said_to_be_in_doubt(postgres, team, member, hurry, pool, monkeypatch):
    with closing(Relay(postgres.port)) as relay:
        monkeypatch.setenv("GRAPHKB_JOURNAL", team.replace(f":{postgres.port}/", f":{relay.port}/"))
        kb = member()
        relay.stalls_at_commit = True
        with hurry():
            assert "may or may not be saved" in str(pool.submit(kb.remember, "In doubt", key="once").exception(HUNG))
        relay.flows.set()
        kb.remember("In doubt", key="once")
        assert memory_texts(kb) == ["In doubt"]


HOLDER = """
import graphkb, os, signal, sys
kb = graphkb.open(sys.argv[1], "global")
writing = kb._workspace.store.journal._shared.writing
def suspended():
    with writing() as writer:
        os.kill(os.getpid(), signal.SIGSTOP)
        yield writer
kb._workspace.store.journal._shared.writing = __import__("contextlib").contextmanager(suspended)
print(kb.remember("From the suspended member").status)"""


@pytest.mark.skipif(os.name != "posix", reason="needs SIGSTOP")
def test_writes_queued_behind_a_suspended_member_are_refused_together_and_never_appear(member, hurry, pool, tmp_path):
    kb = member()
    with subprocess.Popen([sys.executable, "-c", HOLDER, tmp_path / "held"], stdout=subprocess.PIPE) as process:
        holder = psutil.Process(process.pid)
        eventually(lambda: holder.status() == psutil.STATUS_STOPPED)
        try:
            with hurry():
                writes = [pool.submit(kb.remember, f"Refused {number}") for number in range(6)]
                assert all("nothing was done" in str(each.exception(10)) for each in writes)
            assert memory_texts(kb) == []
        finally:
            holder.resume()
        assert process.stdout.read() == b"stored\n"
    kb.remember("Afterwards")
    assert memory_texts(kb) == ["Afterwards", "From the suspended member"]


def test_a_read_behind_a_lock_on_the_tables_is_refused_and_leaves_no_waiter(team, member, hurry, pool):
    kb = member()
    with psycopg.connect(team) as other, hurry():
        other.execute("LOCK graphkb_commits")
        assert isinstance(pool.submit(kb.recall, "note").exception(HUNG), graphkb.StorageError)
        eventually(lambda: not sql(team, "SELECT 1 FROM pg_locks WHERE NOT granted"))
    assert kb.remember("Afterwards").status == "stored"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_that_closes_the_journal_leaves_its_parents_connection_open(team):
    with closing(postgres_log.SharedJournal(team)) as shared:
        before = shared._database.run(lambda connection: connection.info.backend_pid)
        if not (child := os.fork()):
            try:
                shared.close()
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        found = shared._database.run(lambda connection: connection.execute("SELECT pg_backend_pid()").fetchone())
        assert found == (before,)


def with_samples(team):
    """As in a database that an earlier version made, once autovacuum has been by."""
    sql(team, "ALTER TABLE graphkb_changes ALTER data SET STATISTICS -1")
    sql(team, "ALTER TABLE graphkb_commits ALTER details SET STATISTICS -1")
    sql(team, "ANALYZE graphkb_changes, graphkb_commits")


def tell(kb):
    made = kb.remember(f"The safe opens with {SECRET}")
    kb.update(made.id, tags=["safe"], reason=f"It is {SECRET}")
    kb.remember("Flour is in the loft")


@pytest.mark.parametrize("is_old", [True, False], ids=["old database", "new database"])
def test_a_purge_after_analyze_leaves_nothing_in_the_files(postgres, team, member, is_old):
    tell(kb := member())
    with_samples(team) if is_old else sql(team, "ANALYZE graphkb_changes, graphkb_commits")
    assert postgres.files_with(team, SECRET)
    kb.purge(text=SECRET)
    assert postgres.files_with(team, SECRET) == []
    assert memory_texts(member()) == ["Flour is in the loft", "The safe opens with (purged)"]


@pytest.mark.parametrize(
    ("hold", "release", "named"),
    [
        ("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1", "COMMIT", r"open transaction.*\(reports\) of tester"),
        ("BEGIN; SELECT txid_current(); PREPARE TRANSACTION 'late'", "ROLLBACK PREPARED 'late'", "transaction 'late'"),
        (
            "SELECT pg_create_logical_replication_slot('feed', 'pgoutput')",
            "SELECT pg_drop_replication_slot('feed')",
            "replication slot feed",
        ),
        (
            "SELECT pg_create_physical_replication_slot('spare', true)",
            "SELECT pg_drop_replication_slot('spare')",
            "replication slot spare",
        ),
    ],
    ids=["open transaction", "prepared transaction", "logical slot", "physical slot"],
)
def test_a_purge_names_what_holds_the_old_rows_and_can_be_repeated(
    postgres, team, member, impatient_purge, hold, release, named
):
    tell(kb := member())
    with_samples(team)
    with psycopg.connect(team, autocommit=True, application_name="reports") as other:
        other.execute(hold)
        try:
            with pytest.raises(graphkb.StorageError, match=f"still in PostgreSQL's files.*{named}"):
                kb.purge(text=SECRET)
        finally:
            other.execute(release)
    kb.purge(text=SECRET)
    assert postgres.files_with(team, SECRET) == []


def test_a_purge_behind_a_dumps_lock_holds_up_no_member(postgres, team, member, impatient_purge, pool):
    kb, colleague = member(), member()
    tell(kb)
    with psycopg.connect(team, application_name="pg_dump") as dump:
        dump.execute("LOCK graphkb_journal, graphkb_commits, graphkb_changes IN ACCESS SHARE MODE")
        purge = pool.submit(kb.purge, text=SECRET)
        eventually(lambda: sql(team, "SELECT 1 FROM pg_locks WHERE NOT granted AND locktype = 'relation'"))
        assert pool.submit(colleague.remember, "Meanwhile").result(HUNG).status == "stored"
        assert "(pg_dump)" in str(purge.exception(HUNG))
    kb.purge(text=SECRET)
    assert postgres.files_with(team, SECRET) == []


def test_a_purge_by_a_role_that_cannot_erase_fails_and_names_who_can(postgres, team, member, monkeypatch):
    sql(team, f"CREATE ROLE clerk LOGIN PASSWORD '{PASSWORD}'; GRANT CREATE ON SCHEMA public TO clerk")
    sql(team, f"CREATE ROLE guest LOGIN PASSWORD '{PASSWORD}'")
    monkeypatch.setenv("GRAPHKB_JOURNAL", team.replace("tester", "clerk"))
    tell(clerk := member())
    with_samples(team)
    sql(team, "GRANT ALL ON ALL TABLES IN SCHEMA public TO guest")
    monkeypatch.setenv("GRAPHKB_JOURNAL", team.replace("tester", "guest"))
    with pytest.raises(graphkb.StorageError, match="Purge again as clerk"):
        member().purge(text=SECRET)
    for _ in range(2):
        with pytest.raises(graphkb.StorageError, match="database's owner run VACUUM FULL pg_statistic"):
            clerk.purge(text=SECRET)
    sql(team, "VACUUM FULL pg_statistic")
    clerk.purge(text=SECRET)
    assert postgres.files_with(team, SECRET) == []


@pytest.mark.parametrize(
    "settings",
    [("session",), ("transaction", "default_pool_size = 2", "ignore_startup_parameters = options")],
    ids=["session", "transaction"],
)
def test_two_teams_behind_pgbouncer_keep_to_their_schemas(postgres, team, member, monkeypatch, settings):
    if not postgres_server.pgbouncer():
        unavailable("PgBouncer is not installed; run: apt-get install pgbouncer")
    sql(team, 'CREATE SCHEMA bakers; CREATE SCHEMA "The Millers"')
    options = {"bakers": "-csearch_path%3Dbakers", "millers": "-c%20search_path%3D%22The%5C%20Millers%22"}
    with postgres.pooled(*settings) as port:
        teams = {}
        for name, option in options.items():
            url = team.replace(f":{postgres.port}/", f":{port}/")
            monkeypatch.setenv("GRAPHKB_JOURNAL", f"{url}?options={option}")
            teams[name] = member(), member()
        for name, (writer, _) in teams.items():
            writer.remember(f"For the {name}: {SECRET}")
        teams["bakers"][0].purge(text=SECRET)
        assert [memory_texts(reader) for _, reader in teams.values()] == [
            ["For the bakers: (purged)"],
            [f"For the millers: {SECRET}"],
        ]
    schemas = sql(team, "SELECT schemaname FROM pg_tables WHERE tablename = 'graphkb_journal' ORDER BY 1")
    assert schemas == [(b"The Millers",), (b"bakers",)]
