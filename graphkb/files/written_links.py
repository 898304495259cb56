"""Where in a text its links stand. The Markdown parser tells what they are, but not their places."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from graphkb.files import documents, markdown
from graphkb.model.rows import Node

_DESTINATION = r"(?P<to><[^<>\n]{0,2000}>|(?:[^\s()]|\([^\s()]{0,200}\)){1,2000})"
_INLINE = re.compile(rf"(?<!\\)\](?P<mark>\()\s*{_DESTINATION}(?=\s*[)\"'(])")
_DEFINITION = re.compile(rf"^[ >]*\[[^\]^\n][^\]\n]{{0,999}}\](?P<mark>:)\s*{_DESTINATION}", re.MULTILINE)


class Written(NamedTuple):
    mark: int  # a backslash before this character makes it plain text
    start: int  # of what stands between a wiki link's brackets, or of a destination
    end: int
    is_wiki: bool
    name: str  # of the target, without heading or display text
    reference: str | None  # what the graph knows the link by; None if it is no link there


def find(node: Node, exists: documents.Exists) -> Iterator[Written]:
    """Yield the links in a node's text, as they are written. `exists` stands in for the disk."""
    from markdown_it.common.utils import unescapeAll

    prose, folder = markdown.prose(node.text), Path(node.path).parent
    for found in markdown.WIKI_LINK.finditer(prose):
        name = markdown.wiki_target(node.text[found.start(1) : found.end(1)], entries=node.kind == "memory")
        if name and not documents.is_attachment(name) and prose[found.start() - 1 : found.start()] != "\\":
            reference = documents.named_page(folder, name, exists) if node.path else name
            yield Written(found.start() + 1, *found.span(1), True, name, reference)
    if node.kind != "document" or documents.is_markdown(node):
        for found in (*_INLINE.finditer(prose), *_DEFINITION.finditer(prose)):
            name = unescapeAll(found["to"].removeprefix("<").removesuffix(">"))
            reference = documents.linked_file(folder, name, exists) if node.path else None
            yield Written(found.start("mark"), *found.span("to"), False, name, reference)
