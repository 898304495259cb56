"""A client's settings, in JSON or TOML: read as plain values, and changed without disturbing the rest of the text."""

import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from graphkb.assistants import jsonc
from graphkb.errors import InvalidArgument

Table = dict[str, Any]
C = TypeVar("C", dict[str, Any], list[Any])


def load(path: Path, text: str) -> Table:
    is_toml = path.suffix == ".toml"
    try:
        settings = tomllib.loads(text, parse_float=str) if is_toml else jsonc.load(text)
    except (ValueError, RecursionError) as error:
        raise InvalidArgument(f"{path} is not valid {'TOML' if is_toml else 'JSON'} ({error}). Repair it.") from error
    if not isinstance(settings, dict):
        raise InvalidArgument(f"{path} does not hold a JSON object. Repair it.")
    return settings


def edited(path: Path, text: str, change: Callable[[Table], object]) -> str:
    """Return the text after `change` has altered its values. It may add and replace keys, but not remove any."""
    old, new = load(path, text), load(path, text)
    try:
        change(new)
    except InvalidArgument as error:
        raise InvalidArgument(f"In {path}, {error}") from error
    if new == old:
        return text
    for version in _toml_versions(text, old, new) if path.suffix == ".toml" else [jsonc.updated(text, new)]:
        with suppress(InvalidArgument):
            if load(path, version) == new:
                return version
    raise InvalidArgument(f"{path} has a layout that graphkb cannot edit safely. Add the entry by hand.")


def part(table: Table, key: str, kind: type[C]) -> C:
    """Return the object or list under a key, adding it if it is missing."""
    if table.get(key) is None:
        table[key] = kind()
    if not isinstance(found := table[key], kind):
        raise InvalidArgument(f"{key} is not {'an object' if kind is dict else 'a list'}. Repair it.")
    return found


def tables(within: Any) -> list[Table]:
    """Return the objects among a list's items or an object's values, and none for anything else."""
    items = within.values() if isinstance(within, dict) else within if isinstance(within, list) else ()
    return [each for each in items if isinstance(each, dict)]


def _toml_versions(text: str, old: Table, new: Table) -> Iterator[str]:
    """Yield the text with headers for new tables, then with braces, which also fit in braces or among dotted keys."""
    import tomlkit

    def in_braces(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        table = tomlkit.inline_table()
        table.update({key: in_braces(each) for key, each in value.items()})
        return table

    for style in (tomlkit.item, in_braces):
        with suppress(ValueError, tomlkit.exceptions.TOMLKitError):
            document = tomlkit.parse(text)
            _patch(document, old, new, style)
            yield document.as_string()


def _patch(target: Any, before: Any, after: Any, style: Callable[[Any], Any]) -> None:
    for key, value in after.items() if isinstance(after, dict) else enumerate(after):
        if isinstance(after, list) and key >= len(before):
            target.append(value)
        elif isinstance(after, dict) and key not in before:
            target[key] = style(value)
        elif before[key] != value and _grew(before[key], value):
            _patch(target[key], before[key], value, style)
        elif before[key] != value:
            target[key] = value


def _grew(before: Any, after: Any) -> bool:
    return isinstance(after, dict | list) and type(before) is type(after) and len(before) <= len(after)
