"""What all results share."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict

from graphkb.errors import Error
from graphkb.model.ids import Kind, kind_of
from graphkb.model.rows import clip
from graphkb.rules import budget

if TYPE_CHECKING:
    import pandas


class Result(BaseModel):
    model_config = ConfigDict(defer_build=True)  # a command uses one result type of the many

    def to_json(self) -> str:
        """As a tool returns it: compact, and without the optional fields that are empty."""
        return self.model_dump_json(exclude_defaults=True)

    def size(self) -> int:
        return len(self.to_json().encode())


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


def listing(names: Sequence[str], most: int = 5) -> str:
    """Names in a sentence."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def data_frame(rows: Iterable[Sequence[Any]], columns: Sequence[str]) -> "pandas.DataFrame":
    try:
        import pandas
    except ImportError as error:
        raise Error("to_pandas needs pandas. Run: pip install pandas") from error
    return pandas.DataFrame(list(rows), columns=list(columns))


def records_frame(records: Sequence[Result], shape: type[Result]) -> "pandas.DataFrame":
    return data_frame([list(each.model_dump().values()) for each in records], list(shape.model_fields))
