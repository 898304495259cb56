"""Finding a store's format, with and without the folders of the replaced servers."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import graphkb

OLD = Path(__file__).parents[1] / "old_stores"
ADVICE = "Give a file such as graphkb.jsonl."
IMPORT_EACH = """
import json, sys, graphkb

def outcome(path):
    try:
        return kb.import_store(path).format
    except graphkb.Error as error:
        return str(error)

with graphkb.open("second") as kb:
    print(json.dumps([graphkb.__file__, *map(outcome, sys.argv[1:])]))
"""


@pytest.mark.slow
def test_without_the_replaced_servers_only_graphkbs_own_exports_are_imported(kb, tmp_path):
    kb.topics.create("garden.pumps")
    own = [kb.export(tmp_path / kind, kind).path for kind in ("jsonl", "hyperkb")]
    foreign = [OLD / "official" / "memory.jsonl", OLD / "j5ed" / "memory.db", OLD / "memorykit"]
    package, copy = Path(graphkb.__file__).parent, tmp_path / "installed"
    shutil.copytree(package, copy / "graphkb", ignore=shutil.ignore_patterns("compat"))
    if (queries := package.with_name("cypher")).is_dir():  # in a wheel they are inside the package
        shutil.copytree(queries, copy / "cypher")
    command, env = [sys.executable, "-c", IMPORT_EACH, *own, *foreign], os.environ | {"PYTHONPATH": str(copy)}
    assert json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout) == [
        str(copy / "graphkb" / "__init__.py"),
        "graphkb",
        "hyperkb",
        *(f"{file} is not a memory file that graphkb can read. {ADVICE}" for file in foreign[:2]),
        f"There is no memory file at {str(foreign[2])!r}. {ADVICE}",
    ]


def test_a_database_of_another_program_is_refused(kb, tmp_path):
    with closing(sqlite3.connect(tmp_path / "memory.db")) as database:
        database.execute("CREATE TABLE entities (name)")
    with pytest.raises(graphkb.InvalidArgument, match=r"memory\.db is not a memory file"):
        kb.import_store(tmp_path / "memory.db")


@pytest.mark.compat
def test_of_two_stores_in_a_folder_one_must_be_named(kb, tmp_path):
    folder = shutil.copytree(OLD / "kb-server", tmp_path / "old")
    shutil.copy(OLD / "official" / "memory.jsonl", folder)
    with pytest.raises(graphkb.InvalidArgument, match="Name the file to import"):
        kb.import_store(folder)
    assert [kb.import_store(folder / name).format for name in ("kb.sqlite", "memory.jsonl")] == [
        "kb-server",
        "official",
    ]
