"""A process that uses a store at random until it is killed. It logs each call before it begins and once it returns.

Now and then it has an accident of its own: it forks, or copies the store.
"""

import json
import logging
import multiprocessing
import os
import random
import shutil
import threading
import time
import traceback
from contextlib import suppress

from faults_support import User, as_arguments, some_entities, word
from support import ToolError, relation

import graphkb
from graphkb.operations import ingest
from graphkb.store.disk import sqlite
from graphkb.transfer import imports

# After a builder was killed, behind a suspended process, and where a writer or a fork has waited too long.
REFUSALS = (
    "The graph could not be built",
    "Another process has held",
    "Another process holds",
    "This process was forked in the middle",
)


def work(store, folder, seed, environment):
    os.environ.clear()  # the fork server keeps the environment of the test that started it
    os.environ.update(environment)
    # Small batches and frequent checkpoints, so that faults land between and inside them.
    ingest.BATCH_FILES, imports.BATCH, sqlite.LOG_BYTES = 2, 2, 256 << 10
    with (folder / "log").open("a", buffering=1) as file:

        def note(kind, given=None):
            file.write(json.dumps([kind, given, time.monotonic()]) + "\n")

        handler = logging.Handler()
        handler.emit = lambda record: note("warning", record.getMessage())
        logging.getLogger("graphkb").addHandler(handler)
        try:
            note("opening")
            _Caller(store, folder, random.Random(seed), note).run()
        except BaseException:
            note("failure", traceback.format_exc())


class _Caller:
    def __init__(self, store, folder, chance, note):
        self.store, self.folder, self.chance, self.note = store, folder, chance, note
        self.user = User(store)
        self.own, self.gone = {}, []

    def run(self):
        weights = {self.write: 12, self.forget: 4, self.ingest: 6, self.import_: 6, self.read: 20, self.reindex: 0.5}
        weights |= {self.write_in_a_fork: 3, self.write_while_copying: 3}
        while multiprocessing.parent_process().is_alive():
            (call,) = self.chance.choices(list(weights), list(weights.values()))
            self.attempt(call)

    def attempt(self, call):
        try:
            call()
        except (graphkb.StorageError, ToolError) as error:
            if not any(each in str(error) for each in REFUSALS):
                raise
            self.note("refused", str(error))
            time.sleep(2)  # refusals come at once behind a process that is known to be suspended
        else:
            self.note("done")

    def write(self):
        self.note("writing", made := some_entities(self.chance, 3))
        self.user.official("create_entities", entities=as_arguments(made))
        self.own |= made

    def forget(self):
        if not (names := [name for name in self.own if self.own[name]]):
            return self.write()
        name = self.chance.choice(names)
        self.note("forgetting", [name, text := self.own[name][0]])
        self.user.official("delete_observations", deletions=[{"entityName": name, "observations": [text]}])
        self.own[name], self.gone = self.own[name][1:], [*self.gone, text]
        return None

    def ingest(self):
        (path := self.folder / word(self.chance)).mkdir()
        for number, text in enumerate(texts := [word(self.chance) for _ in range(5)]):
            (path / f"{number}.md").write_text(text)
        self.note("ingesting", [str(path), texts])
        self.user.kb.ingest(str(path))

    def import_(self):
        made, path = some_entities(self.chance, 5), self.folder / word(self.chance)
        pairs = list(zip(made, list(made)[1:], strict=False))
        lines = [{"type": "entity"} | each for each in as_arguments(made)]
        lines += [{"type": "relation"} | relation(*pair) for pair in pairs]
        path.write_text("\n".join(map(json.dumps, lines)))
        self.note("importing", [str(path), made, pairs])
        self.user.kb.import_store(path)
        self.own |= made

    def reindex(self):
        self.note("reindexing")
        self.user.kb.reindex()

    def read(self):
        """One call, of whichever kind, so that its time is that of one."""
        self.note("reading")
        if not self.own:
            self.user.kb.overview()
            return
        name, kind = self.chance.choice(list(self.own)[-3:]), self.chance.choice(["graph", "words", "substring"])
        text = self.chance.choice([*self.own[name], *self.gone[-1:]])
        holders = [each for each in self.own if text in self.own[each]]
        if kind == "graph":
            assert self.user.held([name]) == {name: self.own[name]}
        elif kind == "words":
            assert [hit.text for hit in self.user.kb.recall(text).hits] == [text for _ in holders]
        else:
            found = self.user.official("search_nodes", query=text[1:-1])["entities"]
            assert [each["name"] for each in found] == holders

    def write_in_a_fork(self):
        """The child uses the handle that it inherits or one of its own, and the parent may close its own meanwhile."""
        seed, inherits, closes = self.chance.random(), self.chance.random() < 0.5, self.chance.random() < 0.5
        self.note("fault", "fork")
        if not (child := os.fork()):
            try:
                self.chance, self.user = random.Random(seed), self.user if inherits else User(self.store)
                self.attempt(self.write)
                self.attempt(self.read)
            except BaseException:
                self.note("failure", traceback.format_exc())
            os._exit(0)
        if closes:
            self.user.service.close()
        os.waitpid(child, 0)
        self.note("opening")
        self.user = User(self.store) if closes else self.user

    def write_while_copying(self):
        def copy():
            with suppress(OSError):  # files come and go
                shutil.copytree(self.store, self.folder / "copy", ignore=shutil.ignore_patterns("scratch"))
            shutil.rmtree(self.folder / "copy", ignore_errors=True)

        self.note("fault", "copy")
        (copying := threading.Thread(target=copy)).start()
        try:
            while copying.is_alive():
                self.attempt(self.chance.choice([self.write, self.read]))
        finally:
            copying.join()
        self.read()
