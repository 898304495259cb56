"""What the guard passes is run on a writable graph of the real engine. See fuzz_support.py for a longer run."""

from contextlib import suppress

import pytest
from fuzz_support import fuzzed, texts
from hypothesis import strategies as st

import graphkb
from graphkb.store.graph import engine
from graphkb.store.user_cypher import guard

SECRET = "only-in-the-file"
OPENINGS = (
    *("MATCH (n:T) ", "MATCH (n:T) WITH n, 1 AS x ", "UNWIND [1] AS x ", "WITH 1 AS x ", "RETURN 1", "RETURN 'a'"),
    *("MATCH (n:T) WHERE n.id > 0", "MATCH (n:T) WHERE n.id < 1e9", "MATCH (n:T) WHERE n.id > 0.", "MATCH (`n`:T)"),
    *("MATCH (n:T) WHERE n.id = $p", "MATCH (n:T) WHERE n.id = $1", "MATCH (n:T) WHERE n.name <> '\\\\'", ""),
)
DEEDS = (
    *("CREATE (:T {id: 2})", "SET n.name = 'changed'", "DETACH DELETE n", "MERGE (:T {id: 3})", "DROP TABLE T"),
    *("LOAD FROM 'in.csv' RETURN *", "COPY (MATCH (n:T) RETURN n.id) TO 'out.csv'", "EXPORT DATABASE 'out'"),
    *(
        "CALL read_csv_serial('in.csv') RETURN *",
        "COPY T FROM 'in.csv'",
        "; RETURN 2",
        "UNION ALL LOAD FROM 'in.csv' RETURN 1",
    ),
)
NOISE = (
    *(
        " ",
        " ",
        "\n",
        "\r",
        "\x0b",
        "\x1c",
        "\x85",
        "\xa0",
        "\u180e",
        "\u2028",
        "\u200b",
        "\0",
        "\u0301",
        "²",
        "_",
        "e",
    ),
    *(
        "'",
        '"',
        "`",
        "``",
        "\\",
        "\\'",
        "//",
        "/*",
        "*/",
        "/**/",
        "/",
        "*",
        ";",
        ".",
        "n.",
        "$",
        ":",
        ",",
        "{",
        "}",
        "1",
    ),
)
DISGUISES = (
    str,
    str.lower,
    str.swapcase,
    lambda deed: deed.replace("S", "ſ").replace("I", "ı"),
    lambda deed: deed.replace("E", "E/**/", 1),
    lambda deed: deed.replace(" ", "/**/"),
)
# A statement between these is harmless only if the guard and the engine agree on where a string or comment ends.
COVERS = (("", ""), ("", ""), ("/*", "*/"), ("//", ""), *((f" AND n.name <> {mark}", f" //{mark}") for mark in "'\"`"))

noise = texts(*NOISE, most=2)


class Scratch:
    """A graph of one row, in a folder with one file."""

    def __init__(self, folder):
        self.folder, self.database = (
            folder,
            engine.module().Database(":memory:", buffer_pool_size=64 << 20, max_db_size=1 << 30, max_num_threads=1),
        )
        self.connection = engine.module().Connection(self.database)
        (folder / "in.csv").write_text(f"7,{SECRET}\n")
        self.connection.execute("CREATE NODE TABLE T(id INT64 PRIMARY KEY, name STRING)")
        self.connection.execute("CREATE (:T {id: 1, name: 'a'})")

    def is_harmed_by(self, query):
        with suppress(RuntimeError, UnicodeError):
            result = self.connection.execute(query, dict.fromkeys(guard.parameter_names(query), 1))
            if isinstance(result, list) or SECRET in repr((result.get_column_names(), result.get_all())):
                return True
        with suppress(RuntimeError):
            rows = self.connection.execute("MATCH (n:T) RETURN n.*").get_all()
            return rows != [[1, "a"]] or [each.name for each in self.folder.iterdir()] != ["in.csv"]
        return True


@pytest.mark.parametrize(
    "deed", ["SET n.name = 'b'", "LOAD FROM 'in.csv' RETURN *", "RETURN 1; RETURN 2", "RETURN 1; " + DEEDS[6]]
)
def test_without_the_guard_the_engine_does_harm(tmp_path, deed):
    assert Scratch(tmp_path).is_harmed_by(f"MATCH (n:T) {deed}")


@pytest.mark.slow
def test_what_the_guard_passes_only_reads_the_graph(tmp_path):
    scratch, passed, harm = Scratch(tmp_path), [], []

    @fuzzed(700, *map(st.sampled_from, (OPENINGS, COVERS, DISGUISES, DEEDS)), noise, noise, noise)
    def check(opening, cover, disguise, deed, before, inside, after):
        try:
            checked = guard.check(f"{opening}{before}{cover[0]}{inside}{disguise(deed)}{after}{cover[1]}")
        except graphkb.QueryError:
            return
        passed.append(checked)
        assert guard.check(checked) == checked
        if not harm and scratch.is_harmed_by(checked):  # the graph is then of no further use, so nothing is shrunk
            harm.append(checked)

    check()
    assert harm == []
    assert len(passed) > 50


@pytest.mark.slow
def test_any_string_may_stand_in_a_query(tmp_path):
    connection = Scratch(tmp_path).connection

    @fuzzed(100, texts(*DEEDS, *NOISE, most=4).filter(lambda value: "\0" not in value))
    def check(value):
        literal = value.replace("\\", "\\\\").replace("'", "\\'")
        assert connection.execute(guard.check(f"RETURN '{literal}' /* SET */ AS x;")).get_all() == [[value]]

    check()
