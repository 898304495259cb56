"""What all results share."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeVar

from graphkb.model.deferred import Deferred
from graphkb.model.ids import Kind, kind_of
from graphkb.model.rows import clip
from graphkb.text import budget

if TYPE_CHECKING:
    import pandas

    from graphkb.operations.visualize import Picture
    from graphkb.operations.workspace import Workspace

_PLAIN_CHARACTERS = 10_000


class Result(Deferred):
    # Where it came from, for `draw`. Unlike a private attribute, a slot stays out of comparisons, copies and pickles.
    __slots__ = ("_origin",)

    def to_json(self) -> str:
        """As a tool returns it: compact, and without the optional fields that are empty."""
        return self.model_dump_json(exclude_defaults=True)

    def size(self) -> int:
        return len(self.to_json().encode())

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each hit, node, finding or other record, with times as times."""
        from graphkb.notebook import frames

        return frames.of(self)

    def draw(
        self, depth: int | None = None, *, limit: int | None = None, output: str | os.PathLike[str] | None = None
    ) -> "Picture":
        """A picture of the nodes in this result, and of those within `depth` steps of them.

        The depth is 0 for a query's rows and for a community, and otherwise 1.
        """
        from graphkb.notebook import drawing

        return drawing.draw(self, self._workspace(), depth, limit, output)

    def attached(self, workspace: "Workspace | None") -> Self:
        """Lets it be drawn from this workspace, unless it has one already."""
        object.__setattr__(self, "_origin", self._workspace() or workspace)
        return self

    def _workspace(self) -> "Workspace | None":
        return getattr(self, "_origin", None)

    def _repr_html_(self) -> str:
        from graphkb.notebook import display

        return display.html(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """A notebook saves this beside the HTML."""
        printer.text(clip(repr(self), _PLAIN_CHARACTERS))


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

    @classmethod
    def of(cls, record: dict[str, Any], **more: Any) -> Self:
        shown = {name: record[name] for name in ("type", "status", "path", "connections") if name in record}
        return cls(id=record["id"], kind=kind_of(record["id"]), title=clip(record["title"], 120), **shown, **more)


R = TypeVar("R", bound=Result)


def fitted(build: Callable[[int], R], most: int, max_tokens: int = budget.DEFAULT_TOKENS, least: int = 0) -> R:
    """The result of the largest amount, up to `most`, that stays within the budget."""
    room = max_tokens * budget.BYTES_PER_TOKEN
    if (whole := build(max(most, least))).size() <= room:
        return whole
    return build(budget.largest(lambda amount: build(amount).size() <= room, most - 1, least))


def records_frame(records: Sequence[Result], shape: type[Result]) -> "pandas.DataFrame":
    from graphkb.notebook import frames

    return frames.from_records(records, shape)
