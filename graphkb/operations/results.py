"""What all results share."""

import os
from collections.abc import Callable
from functools import singledispatch
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from graphkb.errors import InvalidArgument
from graphkb.model.deferred import Deferred
from graphkb.model.ids import Kind, kind_of
from graphkb.model.rows import clip
from graphkb.operations import frames
from graphkb.pictures import cell_output
from graphkb.text import budget

if TYPE_CHECKING:
    import pandas

_PLAIN_CHARACTERS = 10_000


class Result(Deferred):
    # The workspace that it came from. Unlike a private attribute, a slot stays out of comparisons, copies and pickles.
    __slots__ = ("_origin",)

    _list_column: ClassVar[str] = ""  # if set, a data frame has all its lists, and this column says which a row is from

    def to_json(self) -> str:
        """Return it as a tool does: compact, and without the optional fields that are empty."""
        return self.model_dump_json(exclude_defaults=True)

    def size(self) -> int:
        return len(self.to_json().encode())

    def to_pandas(self) -> "pandas.DataFrame":
        """Make a data frame with a row for each hit, node, finding or other record, and times as times."""
        return frames.of_all_lists(self, self._list_column) if self._list_column else frames.of(self)

    def draw(
        self, depth: int | None = None, *, limit: int | None = None, output: str | os.PathLike[str] | None = None
    ) -> "Picture":
        """Draw the nodes in this result, and those within `depth` steps of them.

        The depth is 0 for a query's rows and for a community, and otherwise 1.
        """
        return draw_from(origin_of(self), self, depth, limit, output)

    def _repr_html_(self) -> str | None:
        return html_of(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Print the plain form, which a notebook saves beside the HTML."""
        printer.text(clip(repr(self), _PLAIN_CHARACTERS))


class Picture(Result):
    path: str
    nodes: int
    edges: int
    omitted: int
    broken_links: int = 0
    note: str = ""

    _page: str = ""  # a later picture may be written to the same path

    def _repr_html_(self) -> str:
        page = self._page or Path(self.path).read_text(encoding="utf-8")
        return cell_output.block([cell_output.frame(page, "graphkb picture")])


class Quote(Result):
    id: str
    text: str

    @classmethod
    def of(cls, node_id: str, text: str) -> "Quote":
        return cls(id=node_id, text=clip(text, 200))


class Item(Result):
    """A node in a list."""

    id: str
    kind: Kind
    title: str
    type: str = ""
    status: str = ""
    path: str = ""
    connections: int = 0
    time: str = ""
    inferred: bool = False  # an entity that is only a name which recurs

    @classmethod
    def of(cls, record: dict[str, Any], **more: Any) -> Self:
        shown = {name: record[name] for name in ("type", "status", "path", "connections", "inferred") if name in record}
        return cls(id=record["id"], kind=kind_of(record["id"]), title=clip(record["title"], 120), **shown, **more)


R = TypeVar("R", bound=Result)


def fitted(build: Callable[[int], R], most: int, max_tokens: int = budget.DEFAULT_TOKENS, least: int = 0) -> R:
    """Build the result of the largest amount, up to `most`, that stays within the budget."""
    room = max_tokens * budget.BYTES_PER_TOKEN
    if (whole := build(max(most, least))).size() <= room:
        return whole
    return build(budget.largest(lambda amount: build(amount).size() <= room, most - 1, least))


def origin_of(result: Result) -> object:
    return getattr(result, "_origin", None)


def with_origin(result: R, workspace: object) -> R:
    """Let the result be drawn from this workspace, unless it has one already."""
    object.__setattr__(result, "_origin", origin_of(result) or workspace)
    return result


# Displaying and drawing need to know every kind of result, so `notebook/` lies above and registers with these two.


@singledispatch
def html_of(result: object) -> str | None:
    """Return the result's HTML. With None, a notebook shows the plain form."""
    return None


@singledispatch
def draw_from(
    origin: object, result: Result, depth: int | None, limit: int | None, output: str | os.PathLike[str] | None
) -> Picture:
    raise InvalidArgument("This result is a copy, or a part of another. Draw the one that the call returned.")
