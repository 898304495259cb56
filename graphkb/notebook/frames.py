"""Results as pandas data frames."""

import warnings
from collections.abc import Iterable, Sequence
from functools import reduce
from operator import getitem
from typing import TYPE_CHECKING, Any, get_args, get_origin

from graphkb.errors import Error
from graphkb.operations.lint import Findings
from graphkb.operations.overview import Overview
from graphkb.operations.results import Result

if TYPE_CHECKING:
    import pandas

TIMES = ("time", "created_at", "updated_at", "expires_at")  # fields that hold ISO times in UTC
DAY = "date"  # a local day
_LIST_NAMES: dict[type[Result], str] = {Findings: "finding", Overview: "section"}


def of(result: Result) -> "pandas.DataFrame":
    """A row for each record of its lists, with a column that names the list if it has several. Or else just one row."""
    shapes = record_lists(type(result))
    if isinstance(result, Findings) and result.next_offset:
        warnings.warn("These are only the first findings. For more, raise lint's max_tokens.", stacklevel=3)
    if heading := _LIST_NAMES.get(type(result)):
        records = [{heading: name} | _flat(each) for name in shapes for each in getattr(result, name)]
        return _frame(records, [heading, *(column for shape in shapes.values() for column in _columns(shape))])
    required = [name for name in shapes if type(result).model_fields[name].is_required()]
    if required:
        return from_records(getattr(result, required[0]), shapes[required[0]])
    return from_records([result], type(result))


def from_rows(rows: Iterable[Sequence[Any]], columns: Sequence[str]) -> "pandas.DataFrame":
    try:
        import pandas
    except ImportError as error:
        raise Error("to_pandas needs pandas. Run: pip install pandas") from error
    return pandas.DataFrame(list(rows), columns=list(columns))


def from_records(records: Sequence[Result], shape: type[Result]) -> "pandas.DataFrame":
    return _frame([_flat(each) for each in records], _columns(shape))


def record_lists(shape: type[Result]) -> dict[str, type[Result]]:
    """The fields that are lists of records, with the type of each record."""
    lists = {
        name: field.annotation for name, field in shape.model_fields.items() if get_origin(field.annotation) is list
    }
    return {name: inner for name, each in lists.items() if (inner := _record_type(get_args(each)[0]))}


def _record_type(annotation: Any) -> type[Result] | None:
    return annotation if isinstance(annotation, type) and issubclass(annotation, Result) else None


def _paths(shape: type[Result]) -> list[tuple[str, ...]]:
    """A record within a record gives a column for each of its fields."""
    inner = {name: _record_type(field.annotation) for name, field in shape.model_fields.items()}
    return [(name, *rest) for name, each in inner.items() for rest in (_paths(each) if each else [()])]


def _columns(shape: type[Result]) -> list[str]:
    return ["_".join(path) for path in _paths(shape)]


def _flat(record: Result) -> dict[str, Any]:
    values = record.model_dump()
    return {"_".join(path): reduce(getitem, path, values) for path in _paths(type(record))}


def _frame(records: Sequence[dict[str, Any]], columns: Sequence[str]) -> "pandas.DataFrame":
    names = list(dict.fromkeys(columns))
    frame = from_rows(([each.get(name) for name in names] for each in records), names)
    import pandas

    for name in names:
        if name in (*TIMES, DAY):
            frame[name] = pandas.to_datetime(frame[name], format="ISO8601", utc=name != DAY, errors="coerce")
        elif {type(each.get(name)) for each in records} == {int, type(None)}:  # or line 8 would be 8.0
            frame[name] = frame[name].astype("Int64")
    return frame
