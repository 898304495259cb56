"""A process that uses a store at random until it is killed. It logs each call before it begins and once it returns."""

import json
import logging
import multiprocessing
import os
import random
import traceback

from faults_support import User, as_arguments, some_entities, word
from support import ToolError, relation

import graphkb
from graphkb.operations import ingest
from graphkb.operations.imports import report
from graphkb.store import sqlite

# After a builder was killed, and on a machine so busy that a writer waits too long for its turn.
REFUSALS = ("The graph could not be built", "Another process has held")


def work(store, folder, seed, environment):
    os.environ.update(environment)
    # Small batches and frequent checkpoints, so that kills land between and inside them.
    ingest.BATCH_FILES, report.BATCH, sqlite.LOG_BYTES = 2, 2, 256 << 10
    with (folder / "log").open("a", buffering=1) as file:

        def note(*entry):
            file.write(json.dumps(entry) + "\n")

        handler = logging.Handler()
        handler.emit = lambda record: note("warning", record.getMessage())
        logging.getLogger("graphkb").addHandler(handler)
        try:
            note("opening", None)
            _calls(User(store), folder, random.Random(seed), note)
        except BaseException:
            note("failure", traceback.format_exc())


def _calls(user, folder, chance, note):
    own, gone = {}, []
    while multiprocessing.parent_process().is_alive():
        kind = chance.choices(
            ["writing", "forgetting", "ingesting", "importing", "reading", "reindexing"], [12, 4, 8, 8, 8, 1]
        )[0]
        path = folder / word(chance)
        try:
            if kind == "writing":
                note(kind, made := some_entities(chance, 3))
                user.official("create_entities", entities=as_arguments(made))
                own |= made
            elif kind == "forgetting" and (names := [name for name in own if own[name]]):
                name = chance.choice(names)
                note(kind, [name, text := own[name][0]])
                user.official("delete_observations", deletions=[{"entityName": name, "observations": [text]}])
                own[name], gone = own[name][1:], [*gone, text]
            elif kind == "ingesting":
                path.mkdir()
                for number, text in enumerate(texts := [word(chance) for _ in range(5)]):
                    (path / f"{number}.md").write_text(text)
                note(kind, [str(path), texts])
                user.kb.ingest(str(path))
            elif kind == "importing":
                made = some_entities(chance, 5)
                pairs = list(zip(made, list(made)[1:], strict=False))
                lines = [{"type": "entity"} | each for each in as_arguments(made)]
                lines += [{"type": "relation"} | relation(*pair) for pair in pairs]
                path.write_text("\n".join(map(json.dumps, lines)))
                note(kind, [str(path), made, pairs])
                user.kb.import_store(path)
                own |= made
            elif kind == "reindexing":
                note(kind, None)
                user.kb.reindex()
            else:
                note("reading", None)
                user.check_entities(dict(list(own.items())[-2:]), gone[-1:])
        except (graphkb.StorageError, ToolError) as error:
            if not any(each in str(error) for each in REFUSALS):
                raise
            note("refused", str(error))
        else:
            note("done", None)
