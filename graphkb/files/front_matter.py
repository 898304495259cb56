"""The YAML block at the top of a Markdown file."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from graphkb.files.text import Unreadable
from graphkb.model.limits import LABEL_CHARACTERS

_LONGEST = 1 << 16
_BLOCK = re.compile(r"\s*---[ \t]*\r?\n(?P<yaml>(?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)")
_KEY = re.compile(r"^[^\s:#][^:\n]*:(?:\s|$)", re.MULTILINE)
_TITLE = re.compile(r"^title:[ \t]*(.+)$", re.MULTILINE | re.IGNORECASE)


class Fields(NamedTuple):
    title: str = ""
    type: str = ""
    tags: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()


def split(text: str) -> tuple[str, str]:
    """Return the front matter with its fences, and the rest. Prose between two rules is not front matter."""
    block = _BLOCK.match(text[:_LONGEST])
    if block and (_KEY.search(block["yaml"]) or not block["yaml"].strip()):
        return block[0], text[block.end() :]
    return "", text


def read(front_matter: str) -> Fields:
    """Read the fields that graphkb uses. Invalid YAML costs only those fields: the block itself is kept as it is."""
    block = _BLOCK.match(front_matter)
    if not block:
        return Fields()
    from graphkb.files import plain_yaml

    try:
        loaded = plain_yaml.load(block["yaml"])
    except Unreadable:
        title = _TITLE.search(block["yaml"])  # most often, an unquoted colon in the title
        loaded = {"title": title[1].strip("\"' \r")} if title else {}
    values = {str(key).lower(): value for key, value in loaded.items()} if isinstance(loaded, dict) else {}
    return Fields(
        title=_scalar(values.get("title")),
        type=_scalar(values.get("type")),
        tags=tuple(dict.fromkeys(filter(None, (tag.lstrip("#") for tag in _list(values.get("tags")))))),
        aliases=_list(values.get("aliases") or values.get("alias")),
    )


def write(fields: Mapping[str, str | Sequence[str]]) -> str:
    """Return a block of the fields that have a value, or nothing."""
    lines = [
        f"{name}: " + (quoted(value) if isinstance(value, str) else f"[{', '.join(map(quoted, value))}]")
        for name, value in fields.items()
        if value
    ]
    return "---\n" + "\n".join(lines) + "\n---\n" if lines else ""


def quoted(value: str) -> str:
    """Return a YAML string on one line. Its brackets are spelt so that they make no wiki link and no HTML."""
    return re.sub(
        "[<\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|(?<=\\[)\\[",
        lambda found: f"\\u{ord(found[0]):04x}",
        json.dumps(value, ensure_ascii=False),
    )


def _scalar(value: Any) -> str:
    if not isinstance(value, str) or value in ("null", "~"):
        return ""
    return " ".join(value.split())[:LABEL_CHARACTERS]


def _list(value: Any) -> tuple[str, ...]:
    items = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
    return tuple(filter(None, map(_scalar, items)))
