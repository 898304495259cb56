"""A user's own Cypher."""

import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from pydantic import PrivateAttr
from pydantic_core import to_json

from graphkb.errors import QueryError, quote
from graphkb.model import ids
from graphkb.model.rows import clip
from graphkb.operations.arguments import JsonObject, Moment, Positive, QueryText
from graphkb.operations.declare import operation
from graphkb.operations.results import Result, data_frame, fitted
from graphkb.operations.workspace import Workspace
from graphkb.rules import budget, cypher_guard, dates
from graphkb.store import queries
from graphkb.store.sandbox import Table

if TYPE_CHECKING:
    import pandas

_LISTING = "queries"
_FEW_ROWS = 5
_CELL_CHARACTERS = 300


class Rows(Result):
    columns: list[str]
    rows: list[list[Any]]
    omitted: int = 0
    omitted_columns: int = 0
    note: str = ""
    _table: Table | None = PrivateAttr(default=None)

    def to_pandas(self) -> "pandas.DataFrame":
        """Every row in full, including what the reply's budget left out."""
        table = self._whole()
        return data_frame(table.rows, table.columns)

    def node_ids(self) -> list[str]:
        """Each node of the whole result once, in order: returned whole, in a path, as an edge's end or by id."""
        return list(dict.fromkeys(_node_ids(self._whole().rows)))

    def _whole(self) -> Table:
        table = self._table or Table(self.columns, self.rows, len(self.rows) + self.omitted)
        if len(table.rows) < table.total:
            warnings.warn(f"Only the first {len(table.rows):,} rows are here. Page with SKIP and LIMIT.", stacklevel=3)
        return table


@operation("reads")
def cypher(
    workspace: Workspace,
    query: QueryText,
    parameters: JsonObject | None = None,
    *,
    as_of: Moment | None = None,
    max_tokens: Positive = budget.DEFAULT_TOKENS,
) -> Rows:
    """Run a read-only Cypher query over the live graph, for counts, paths and lists. Nodes: Memory, Document, Source,
    Entity, each with id, title, text, type, status, tags, project, author, created_at, updated_at; Entity has name,
    files have path. Edges: (Memory)-[:ABOUT]->(Entity) and ()-[:LINK {type}]->(). The query `queries` lists ones to
    run by name.

    Arguments:
        parameters: Values for the query's $names
        as_of: Query the past: ISO time, or 7d ago
    """
    name = cypher_guard.bare_name(query)
    if name == _LISTING:
        return _reply(_listing(), max_tokens, "Raise max_tokens.")
    checked = cypher_guard.check(_named(name) if name else query)
    try:  # the engine would take a missing parameter for NULL, and refuse a spare one
        used = {each: (parameters or {})[each] for each in cypher_guard.parameter_names(checked)}
    except KeyError as missing:
        raise QueryError(
            f"The query uses the parameter {missing}, which has no value. Give it in parameters."
        ) from None
    view = workspace.read()
    table = workspace.store.sandboxes.run(
        view, checked, used, dates.moment("as_of", as_of, view.now) if as_of else None
    )
    return _reply(table, max_tokens, "Raise max_tokens." if name else "Page with SKIP and LIMIT, or raise max_tokens.")


def _listing() -> Table:
    rows = [[each.name, sorted(each.parameters), each.description] for each in queries.for_exploring().values()]
    return Table(["name", "parameters", "description"], rows, len(rows))


def _named(name: str) -> str:
    if found := queries.for_exploring().get(name):
        return found.text
    known = " ".join(f"{each}({', '.join(takes)}): {description}" for each, takes, description in _listing().rows)
    raise QueryError(f"No query is named {quote(name)}. Write read-only Cypher, or give one of these names. {known}")


def _reply(table: Table, max_tokens: int, remedy: str) -> Rows:
    """Rows give way first, then long values, then columns."""
    columns, rows = table.columns, table.rows[: max_tokens + 1]  # no row takes less than a token
    notes: list[str] = []

    def reply(count: int, width: int) -> Rows:
        more = [remedy] * (count < table.total)
        more += ["Return fewer columns, or raise max_tokens for them all."] * (width < len(columns))
        return Rows(
            columns=columns[:width],
            rows=[row[:width] for row in rows[:count]],
            omitted=table.total - count,
            omitted_columns=len(columns) - width,
            note=" ".join(notes + more),
        )

    def most_rows(width: int) -> Rows:
        return fitted(lambda count: reply(count, width), len(rows), max_tokens)

    def fits(result: Rows, least_rows: int) -> bool:
        return len(result.rows) >= min(len(rows), least_rows) and result.size() <= max_tokens * budget.BYTES_PER_TOKEN

    result = most_rows(len(columns))
    if not fits(result, _FEW_ROWS):
        heading, *short = ([_shortened(value) for value in row] for row in (columns, *rows))
        if (heading, short) != (columns, rows):
            columns, rows = heading, short
            notes.append("Long values are cut; raise max_tokens for them whole.")
            result = most_rows(len(columns))
    if not fits(result, 1):
        few = min(len(rows), _FEW_ROWS)
        result = most_rows(budget.largest(lambda width: fits(reply(few, width), few), len(columns), least=1))
    result._table = table
    return result


def _shortened(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(item) for key, item in value.items()}
    if isinstance(value, list):
        kept = budget.largest(lambda count: len(to_json(value[:count])) <= 2 * _CELL_CHARACTERS, len(value), least=1)
        return [*map(_shortened, value[:kept]), *["…"] * (kept < len(value))]
    return clip(value, _CELL_CHARACTERS) if isinstance(value, str) else value


def _node_ids(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [value.get(key) for key in ("id", "source", "target")] if "_label" in value else list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _node_ids(item)
    elif isinstance(value, str) and ids.is_id(value) and not ids.is_link(value):
        yield value
