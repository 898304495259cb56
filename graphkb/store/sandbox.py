"""Runs a user's Cypher in a disposable child process, on a graph built for it from what the caller may see.

The engine can be crashed by a query, and does not always stop when it is asked to. Here that costs only the query.
"""

import json
import math
import os
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from graphkb.errors import QueryError, StorageError
from graphkb.model import times
from graphkb.model.ids import KINDS
from graphkb.model.rows import Link, Node
from graphkb.store import children, engine
from graphkb.store.bulk import Load
from graphkb.store.cache import Cache, Scratch
from graphkb.store.engine import Engine, EngineError, Record
from graphkb.store.journal import Journal
from graphkb.store.view import View

DEADLINE_SECONDS = 10.0
MOST_ROWS = 100_000

_QUERY_BYTES = 2 << 30
_READY = b"ready\n"


class Table(NamedTuple):
    columns: list[str]
    rows: list[list[Any]]  # at most MOST_ROWS
    total: int


def run(view: View, cache: Cache, query: str, parameters: Mapping[str, Any]) -> Table:
    """The deadline counts from when the graph is ready."""
    request = {"position": view.position, "spaces": view.spaces, "now": view.now, "query": query}
    scratch = Scratch(cache)
    try:
        (scratch.path / "request").write_text(json.dumps(request | {"parameters": parameters}), encoding="utf-8")
        with children.start(__name__, view.journal.path, scratch.path) as child:
            try:
                _wait(child)
            finally:
                child.kill()
        reply = json.loads((scratch.path / "reply").read_bytes())
    finally:
        scratch.discard()
    if "error" in reply:
        raise QueryError(reply["error"])
    return Table(**reply)


def _wait(child: "subprocess.Popen[bytes]") -> None:
    assert child.stdout and child.stderr
    if child.stdout.readline().strip() != _READY.strip():
        cause = children.last_words(child, child.communicate()[1])
        raise StorageError(f"The graph could not be loaded for the query ({cause}). Run: graphkb doctor")
    try:
        child.wait(DEADLINE_SECONDS)
    except subprocess.TimeoutExpired:
        raise QueryError(
            f"The query was stopped after {DEADLINE_SECONDS:g} seconds. Narrow its pattern or bound its paths."
        ) from None
    if child.returncode:
        cause = children.last_words(child, child.stderr.read())
        raise QueryError(
            f"The query crashed the engine or ran out of memory ({cause}). The store is unharmed; simplify it."
        )


def _answer(journal: Journal, folder: Path) -> None:
    """The child's side."""
    request = json.loads((folder / "request").read_bytes())
    load = Load(folder)
    _collect(journal, request, load)
    size = load.finish_files()
    graph = Engine(None, data_bytes=size, pool_bytes=2 * engine.POOL_BYTES + 6 * size)
    for kind in KINDS:
        graph.do("create_public_node_table", kind.capitalize())
    graph.do("create_public_about_table")
    graph.do("create_public_link_table")
    load.into(graph, "load_public_nodes")
    graph.do("begin_read_only")
    _limit_memory()
    os.write(sys.stdout.fileno(), _READY)
    try:
        columns, rows, total = graph.execute(request["query"], request["parameters"], most=MOST_ROWS)
        reply: Record = {"columns": columns, "rows": _plain(rows), "total": total}
    except (EngineError, OverflowError) as error:
        reply = {"error": " ".join(str(error).split())[:500]}
    (folder / "reply").write_text(json.dumps(reply), encoding="utf-8")


def _collect(journal: Journal, request: Record, load: Load) -> None:
    spaces, live = set(request["spaces"]), set()
    for _, row in journal.changes(0, request["position"]):  # entities come first and links last
        if row.space.key not in spaces or not row.is_live(request["now"]):
            continue
        if isinstance(row, Node):
            live.add(row.id)
            load.add_node(_node_record(row))
            for entity_id in live.intersection(row.about):
                load.add_edge("ABOUT", {"source": row.id, "target": entity_id})
        elif row.source in live and row.target in live:
            load.add_edge("LINK", _link_record(row))


def _node_record(node: Node) -> Record:
    """In the order of `cypher/public.cypher`."""
    return {
        "id": node.id,
        "title": node.label,
        "name": node.title if node.kind == "entity" else "",
        "text": node.text,
        "type": node.type,
        "status": node.status,
        "tags": "\t".join(node.tags),
        "session": node.session,
        "importance": node.importance,
        "path": node.path,
        "front_matter": node.front_matter,
        "project": node.space.project,
        "author": node.author,
        "version": node.version,
        "created_at": _timestamp(node.created_at),
        "updated_at": _timestamp(node.updated_at),
        "expires_at": _timestamp(node.expires_at),
    }


def _link_record(link: Link) -> Record:
    ends = {"source": link.source, "target": link.target}
    return ends | {"id": link.id, "type": link.type, "author": link.author, "created_at": _timestamp(link.created_at)}


def _timestamp(moment: int | None) -> str | None:
    return None if moment is None else times.iso(moment, "microseconds")


def _plain(value: Any) -> Any:
    """An engine value as JSON. A node or an edge loses its internal numbers and empty columns."""
    if isinstance(value, dict):
        if "_label" in value:
            value = {
                key: item for key, item in value.items() if item is not None and key not in ("_id", "_src", "_dst")
            }
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, datetime):
        return (value if value.tzinfo else value.replace(tzinfo=UTC)).isoformat().replace("+00:00", "Z")
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, Decimal):  # how the engine returns a sum of integers
        return int(value) if value == value.to_integral_value() else float(value)
    return value if value is None or isinstance(value, str | int | float) else str(value)


def _limit_memory() -> None:
    """Some functions allocate outside the engine's pool. Where the system allows, the process gets a cap too."""
    with suppress(ImportError, OSError, ValueError):
        import resource

        in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (in_use + _QUERY_BYTES,) * 2)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _leave_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the parent's end of the pipe closes
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    _answer(Journal(Path(sys.argv[1])), Path(sys.argv[2]))
    os._exit(0)  # there is nothing worth closing
