"""What readable forms are made of. Each type of result registers its own with `lines`."""

import json
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from functools import singledispatch

from graphkb.operations.results import Result


class Heading(str):
    """A line to set in bold."""


class Aside(str):
    """A line to set faintly."""


@singledispatch
def lines(result: Result) -> Iterator[str]:
    """Yield a result's lines. One without a form of its own gets a line for each field that a tool would show."""
    for name, value in json.loads(result.to_json()).items():
        if name not in ("note", "notes"):
            yield f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"


def section(title: str, items: Iterable[str]) -> Iterator[str]:
    if listed := list(items):
        yield Heading(title)
        yield from map(indented, listed)


def counts(named: Mapping[str, int]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in named.items())


def tags(names: list[str]) -> str:
    return " ".join(f"#{tag}" for tag in names)


def joined(*parts: str) -> str:
    return "  ".join(filter(None, parts))


def indented(text: str) -> str:
    return textwrap.indent(text.rstrip(), "  ")
