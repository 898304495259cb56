"""With this folder on PYTHONPATH, every process notes the named queries that it has run in the file QUERY_LOG.

Run as a script, this fails if any is missing there: the storage tests must try each on both engines.
"""

import os
import sys
from functools import cache
from pathlib import Path

from graphkb.store.graph import queries
from graphkb.store.graph.engine import Engine

LOG = Path(os.environ["QUERY_LOG"])


@cache
def note(name):
    with LOG.open("a", encoding="utf-8") as log:
        log.write(f"{name}\n")


def run_and_note(engine, query, *arguments, run=Engine.run, **options):
    result = run(engine, query, *arguments, **options)
    note(query.name)
    return result


if __name__ != "__main__":
    Engine.run = run_and_note
elif unasked := queries.catalogue().keys() - set(LOG.read_text(encoding="utf-8").split()):
    sys.exit(f"No storage test runs {', '.join(sorted(unasked))}. Mark one that does with pytest.mark.storage.")
