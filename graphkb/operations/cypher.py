"""A user's own Cypher."""

import json
import warnings
from typing import TYPE_CHECKING, Any

from pydantic import PrivateAttr

from graphkb.errors import QueryError
from graphkb.model.rows import clip
from graphkb.operations.arguments import JsonObject, Positive, QueryText
from graphkb.operations.declare import operation
from graphkb.operations.results import Result, data_frame, fitted
from graphkb.operations.workspace import Workspace
from graphkb.rules import budget, cypher_guard
from graphkb.store import sandbox

if TYPE_CHECKING:
    import pandas

_FEW_ROWS = 5
_CELL_CHARACTERS = 300


class Rows(Result):
    columns: list[str]
    rows: list[list[Any]]
    omitted: int = 0
    note: str = ""
    _all: list[list[Any]] = PrivateAttr(default_factory=list)

    def to_pandas(self) -> "pandas.DataFrame":
        """Every row in full, including what the reply's budget left out."""
        if len(self._all) < len(self.rows) + self.omitted:
            warnings.warn(f"Only the first {len(self._all):,} rows are here. Page with SKIP and LIMIT.", stacklevel=2)
        return data_frame(self._all, self.columns)


@operation("reads")
def cypher(
    workspace: Workspace,
    query: QueryText,
    parameters: JsonObject | None = None,
    *,
    max_tokens: Positive = budget.DEFAULT_TOKENS,
) -> Rows:
    """Run a read-only Cypher query over the live graph, for counts, paths and lists. Nodes: Memory, Document, Source,
    Entity, each with id, title, text, type, status, tags, project, author, created_at, updated_at; Entity has name,
    files have path. Edges: (Memory)-[:ABOUT]->(Entity) and ()-[:LINK {type}]->().

    Arguments:
        parameters: Values for the query's $names
    """
    checked = cypher_guard.check(query)
    try:  # the engine would take a missing parameter for NULL, and refuse a spare one
        used = {name: (parameters or {})[name] for name in cypher_guard.parameter_names(checked)}
    except KeyError as missing:
        raise QueryError(
            f"The query uses the parameter {missing}, which has no value. Give it in parameters."
        ) from None
    table = sandbox.run(workspace.read(), workspace.store.cache, checked, used)
    rows = table.rows[: max_tokens + 1]  # no row takes less than a token

    def reply(some: list[list[Any]], note: str = "") -> Rows:
        more = "Page with SKIP and LIMIT, or raise max_tokens." if len(some) < table.total else ""
        return Rows(columns=table.columns, rows=some, omitted=table.total - len(some), note=f"{note} {more}".strip())

    result = fitted(lambda count: reply(rows[:count]), len(rows), max_tokens)
    if len(result.rows) < min(len(rows), _FEW_ROWS) and (short := [list(map(_shortened, row)) for row in rows]) != rows:
        note = "Long values are cut; raise max_tokens for them whole."
        result = fitted(lambda count: reply(short[:count], note), len(rows), max_tokens)
    result._all = table.rows
    return result


def _shortened(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(item) for key, item in value.items()}
    if isinstance(value, list):
        kept = budget.largest(lambda count: len(json.dumps(value[:count])) <= 2 * _CELL_CHARACTERS, len(value), least=1)
        return [*map(_shortened, value[:kept]), *["…"] * (kept < len(value))]
    return clip(value, _CELL_CHARACTERS) if isinstance(value, str) else value
