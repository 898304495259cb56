"""What a text says about itself: its title, its other names, and what it links to."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path, PurePath
from typing import NamedTuple
from urllib.parse import unquote

from graphkb.files import front_matter, markdown
from graphkb.files.vaults import vault_of
from graphkb.model.keys import DOCUMENT_SUFFIXES, MARKDOWN_SUFFIXES
from graphkb.model.limits import LABEL_CHARACTERS
from graphkb.model.rows import Node
from graphkb.model.topics import header_links
from graphkb.text.word_lists import WordLists

_FOLDER_PAGES = ("index", "_index", "README", "readme")  # a link to a folder means its front page
_LINKED_SUFFIXES = (*DOCUMENT_SUFFIXES, ".pdf", ".csv", ".tsv")  # links to JSON and YAML mostly mean code
_ADDRESS = re.compile(r"[a-zA-Z][\w+.-]*:|//|www\.")
_TEMPLATE = re.compile(r"[{}$<>*]")
_ATTACHMENT = re.compile(rf"\.(?:{WordLists(__file__).pattern('attachments')})$", re.IGNORECASE)
_UNDERLINED = re.compile(r"^(\S.{0,199})\n([=~#*^-])\2{2,}[ \t]*$", re.MULTILINE)
_DESTINATION = r"(?P<to><[^<>\n]{0,2000}>|(?:[^\s()]|\([^\s()]{0,200}\)){1,2000})"
_INLINE = re.compile(rf"(?<!\\)\](?P<mark>\()\s*{_DESTINATION}(?=\s*[)\"'(])")
_DEFINITION = re.compile(rf"^[ >]*\[[^\]^\n][^\]\n]{{0,999}}\](?P<mark>:)\s*{_DESTINATION}", re.MULTILINE)

Exists = Callable[[str | Path], bool]  # stands in for the disk


class WrittenLink(NamedTuple):
    mark: int  # a backslash before this character makes it plain text
    start: int  # of what stands between a wiki link's brackets, or of a destination
    end: int
    is_wiki: bool
    name: str  # of the target, without heading or display text
    reference: str | None  # what the graph knows the link by; None if it is no link there


def is_attachment(name: str) -> bool:
    return _ATTACHMENT.search(name) is not None


def is_other_kind(name: str) -> bool:
    """Tell whether a name ends as a file's does, but not as a page's."""
    return bool(PurePath(name).suffix) and not name.lower().endswith(_LINKED_SUFFIXES)


def names_page(destination: str) -> bool:
    """Tell whether an ordinary link counts as one even if its file is not there."""
    return _local_path(destination).lower().endswith(_LINKED_SUFFIXES)


def is_markdown(node: Node) -> bool:
    return node.kind == "document" and (not node.path or node.path.lower().endswith(MARKDOWN_SUFFIXES))


def with_text(node: Node, text: str) -> tuple[Node, list[str]]:
    """Return the document with this text, and what that links to. If the text has no front matter, the old stays."""
    front, body = front_matter.split(text) if is_markdown(node) else ("", text)
    found = _outline(node, body)
    fields = front_matter.read(front or node.front_matter)
    if front:
        node = replace(node, front_matter=front, tags=fields.tags, type=fields.type, names=fields.aliases)
    elif body and node.front_matter and not node.front_matter.endswith("\n"):
        node = replace(node, front_matter=node.front_matter + "\n")
    title = fields.title or found.heading[:LABEL_CHARACTERS] or PurePath(node.path).stem or node.title
    return replace(node, text=body, title=title), _references(node, found)


def references(node: Node) -> list[str]:
    """List what a node's text links to: names from [[wiki links]], and absolute paths from Markdown links."""
    if node.kind == "source":
        return []
    if node.kind == "memory":
        return memory_references(node.text)
    return _references(node, _outline(node, node.text)) + (list(header_links(node.fields)) if node.is_topic else [])


def memory_references(text: str) -> list[str]:
    return _pages(markdown.wiki_links(text, entries=True))


def written_links(node: Node, exists: Exists) -> Iterator[WrittenLink]:
    """Yield the links in a node's text with their places, which the parser does not tell."""
    from markdown_it.common.utils import unescapeAll

    prose, folder = markdown.prose(node.text), Path(node.path).parent
    for found in markdown.WIKI_LINK.finditer(prose):
        name = markdown.wiki_target(node.text[found.start(1) : found.end(1)], entries=node.kind == "memory")
        if name and not is_attachment(name) and prose[found.start() - 1 : found.start()] != "\\":
            reference = named_page(folder, name, exists) if node.path else name
            yield WrittenLink(found.start() + 1, *found.span(1), True, name, reference)
    if node.kind != "document" or is_markdown(node):
        for found in (*_INLINE.finditer(prose), *_DEFINITION.finditer(prose)):
            name = unescapeAll(found["to"].removeprefix("<").removesuffix(">"))
            reference = linked_file(folder, name, exists) if node.path else None
            yield WrittenLink(found.start("mark"), *found.span("to"), False, name, reference)


def _outline(node: Node, body: str) -> markdown.Outline:
    if is_markdown(node):
        return markdown.outline(body)
    underlined = _UNDERLINED.search(body[:2000])
    return markdown.Outline(underlined[1].strip() if underlined else "", markdown.wiki_links(body), [])


def _pages(names: list[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if not is_attachment(name)]


def _references(node: Node, found: markdown.Outline) -> list[str]:
    # Wiki links in front matter count too, as they do in Obsidian.
    unindented = "\n".join(line.strip() for line in node.front_matter.split("\n"))
    names = _pages([*found.wiki_links, *markdown.wiki_links(unindented)])
    if not node.path:
        return names
    folder = Path(node.path).parent
    pages = [named_page(folder, name) for name in names]
    pages += [linked_file(folder, each) for each in dict.fromkeys(found.destinations)]
    return list(dict.fromkeys(filter(None, pages)))


def named_page(folder: Path, name: str, exists: Exists = os.path.isfile) -> str | None:
    """Return what the graph knows a wiki link by. None if it names another kind of file, here or above."""
    name = name.lstrip("/")
    if is_other_kind(name) and any(exists(base / name) for base in (folder, *folder.parents)):
        return None
    return os.path.normpath(folder / name) if name.startswith(("./", "../")) else name


def linked_file(folder: Path, destination: str, exists: Exists = os.path.isfile) -> str | None:
    """Return the document that a link means. Web addresses, anchors, images and other kinds of file mean none."""
    if not (path := _local_path(destination)) or is_attachment(path):
        return None
    # A leading slash means the root of a site or repository, which is one of the folders above.
    bases = (folder, *folder.parents) if path.startswith("/") else (folder,)
    targets = [Path(os.path.normpath(base / path.lstrip("/"))) for base in bases]
    if path.lower().endswith(_LINKED_SUFFIXES):
        if existing := next(filter(exists, targets), None):
            return str(existing)
        # Obsidian also writes the shortest path, or the path from its vault, and finds either as it does a wiki link.
        return named_page(folder, path, exists) if vault_of(folder) else str(targets[0])
    # Site generators drop the suffix or turn it into .html. Such a link counts only if its page is there.
    for target in targets:
        stem = str(target).removesuffix(".html")
        pages = [stem, *(str(Path(stem, name)) for name in _FOLDER_PAGES)]
        for page in (Path(page + suffix) for page in pages for suffix in MARKDOWN_SUFFIXES[:3]):
            if exists(page):
                return str(page)
    return None


def _local_path(destination: str) -> str:
    path = unquote(re.split(r"[#?]", destination, maxsplit=1)[0])
    return "" if _ADDRESS.match(path) or _TEMPLATE.search(path) or "\0" in path else path
