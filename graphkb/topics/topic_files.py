"""A topic as a Markdown file: a YAML header, then entries between `>>> epoch` and `<<<` lines."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from graphkb.errors import InvalidArgument
from graphkb.files.text import Unreadable
from graphkb.model import topics
from graphkb.topics.model import Topic, parse, split

FOLDER = ".hkb"
STORAGE = "storage"
EXPORTED = "exported.json"  # beside `storage`: the point in the journal that the files show, and whose rows

_OPENER = re.compile(r">>> ([0-9]+)[ \t]*")
_CLOSER = re.compile(r"<<<[ \t]*")
_HEADER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)


class Written(NamedTuple):
    epoch: int
    fields: Mapping[str, str]
    text: str


class TopicFile(NamedTuple):
    topic: Topic
    entries: list[Written]
    problems: list[str]


def is_delimiter(line: str) -> bool:
    line = line.removesuffix("\r")
    return bool(_OPENER.fullmatch(line) or _CLOSER.fullmatch(line))


def read(content: str, stem: str) -> TopicFile:
    """Read a topic's file, which must give it a usable name. A header that cannot be read costs only the header."""
    content = content.replace("\r\n", "\n")
    found = _HEADER.match(content)
    header, problems = _header(found[1]) if found else ({}, [])
    names = [_text(header.get("name")).removesuffix(".md"), stem, stem.lower()]
    if not (name := next(filter(topics.is_name, names), None)):
        raise InvalidArgument("it names no topic. Call it something like garden.pumps.md")
    topic = Topic(
        name,
        _text(header.get("description")),
        _list(header.get("keywords")),
        _list(header.get("links")),
        _text(header.get("created")),
        _text(header.get("compacted")),
    )
    entries = []
    for epoch, lines in _blocks(content[found.end() if found else 0 :]):
        if len(epoch) > 12 or not 0 < int(epoch) <= topics.LAST_EPOCH:
            problems.append(f"the entry >>> {epoch[:20]} is left out, as that is no time in seconds since 1970")
        elif (parsed := parse("\n".join(lines))) != ({}, ""):
            entries.append(Written(int(epoch), *parsed))
    return TopicFile(topic, entries, problems)


def write(topic: Topic, entries: Iterable[Written]) -> str:
    import yaml

    header = vars(topic) | {"keywords": list(topic.keywords), "links": list(topic.links)}
    dumped = yaml.safe_dump(header, sort_keys=False, allow_unicode=True)
    if "\x85" in dumped:  # unescaped, it would be read back as a space
        dumped = yaml.safe_dump(header, sort_keys=False)
    return "\n".join([f"---\n{dumped}---\n", *map(block, entries)])


def block(entry: Written) -> str:
    """Write an entry. A space, or a blank line, keeps prose from passing for a delimiter or a field."""
    fields = [f"@{name}: {' '.join(value.splitlines())}".rstrip() for name, value in entry.fields.items()]
    prose = [f" {line}" if is_delimiter(line) else line for line in entry.text.split("\n")]
    gap = [""] if parse(prose[0])[0] else []
    return "\n".join([f">>> {entry.epoch}", *fields, *gap, *prose, "<<<\n"])


def _blocks(body: str) -> list[tuple[str, list[str]]]:
    blocks: list[tuple[str, list[str]]] = []
    is_open = False
    for line in body.split("\n"):
        if opener := _OPENER.fullmatch(line):
            blocks.append((opener[1], []))
            is_open = True
        elif _CLOSER.fullmatch(line):
            is_open = False
        elif is_open:
            blocks[-1][1].append(line)
    return blocks


def _header(text: str) -> tuple[dict[str, Any], list[str]]:
    from graphkb.files import plain_yaml

    try:
        header = plain_yaml.load(text)
    except Unreadable as error:
        return {}, [f"its header is not YAML ({error.detail[:120]}), so only its entries are read"]
    return header if isinstance(header, dict) else {}, []


def _text(value: object) -> str:
    return value if isinstance(value, str) and value not in ("null", "~") else ""


def _list(value: object) -> tuple[str, ...]:
    return tuple(filter(None, map(_text, value))) if isinstance(value, list) else split(_text(value))
