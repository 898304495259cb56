"""What a text says about itself: its title, its other names, and what it links to."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePath
from urllib.parse import unquote

from graphkb.files import front_matter, markdown
from graphkb.files.vaults import vault_of
from graphkb.model.keys import DOCUMENT_SUFFIXES, MARKDOWN_SUFFIXES
from graphkb.model.limits import LABEL_CHARACTERS
from graphkb.model.rows import Node
from graphkb.model.topics import Topic

_FOLDER_PAGES = ("index", "_index", "README", "readme")  # a link to a folder means its front page
_LINKED_SUFFIXES = (*DOCUMENT_SUFFIXES, ".pdf", ".csv", ".tsv")  # links to JSON and YAML mostly mean code
_ADDRESS = re.compile(r"[a-zA-Z][\w+.-]*:|//|www\.")
_TEMPLATE = re.compile(r"[{}$<>*]")
_ATTACHMENT = re.compile(
    r"\.(a?png|jpe?g|jfif|jxl|gif|svg|webp|avif|hei[cf]|tiff?|bmp|ico|psd|eps|drawio|vsdx"
    r"|mp[34]|m4[abv]|wav|og[agv]|opus|flac|aac|aiff?|wm[av]|midi?|mov|mkv|avi|mpe?g|webm|3gp"
    r"|zip|7z|rar|tar|t?gz|bz2|xz|canvas|base|xls[xm]?|docx?|pptx?|od[gpst]|rtf|epub|mobi|djvu|eml|ics|vcf|ipynb)$",
    re.IGNORECASE,
)
_UNDERLINED = re.compile(r"^(\S.{0,199})\n([=~#*^-])\2{2,}[ \t]*$", re.MULTILINE)


Exists = Callable[[str | Path], bool]


def is_attachment(name: str) -> bool:
    return _ATTACHMENT.search(name) is not None


def is_other_kind(name: str) -> bool:
    """Whether a name ends as a file's does, but not as a page's."""
    return bool(PurePath(name).suffix) and not name.lower().endswith(_LINKED_SUFFIXES)


def names_page(destination: str) -> bool:
    """Whether an ordinary link counts as one even if its file is not there."""
    return _local_path(destination).lower().endswith(_LINKED_SUFFIXES)


def is_markdown(node: Node) -> bool:
    return node.kind == "document" and (not node.path or node.path.lower().endswith(MARKDOWN_SUFFIXES))


def with_text(node: Node, text: str) -> tuple[Node, list[str]]:
    """The document holding this text, and what the text links to. A text without front matter keeps its own."""
    if is_markdown(node):
        front, body = front_matter.split(text)
        found = markdown.outline(body)
    else:
        front, body = "", text
        underlined = _UNDERLINED.search(text[:2000])
        found = markdown.Outline(underlined[1].strip() if underlined else "", markdown.wiki_links(text), [])
    fields = front_matter.read(front or node.front_matter)
    if front:
        node = replace(node, front_matter=front, tags=fields.tags, type=fields.type, names=fields.aliases)
    elif body and node.front_matter and not node.front_matter.endswith("\n"):
        node = replace(node, front_matter=node.front_matter + "\n")
    title = fields.title or found.heading[:LABEL_CHARACTERS] or PurePath(node.path).stem or node.title
    return replace(node, text=body, title=title), _references(node, found)


def references(node: Node) -> list[str]:
    """What a node's text links to: names from [[wiki links]], and absolute paths from a file's Markdown links."""
    if node.kind == "source":
        return []
    if node.kind == "memory":
        return memory_references(node.text)
    found = (
        markdown.outline(node.text) if is_markdown(node) else markdown.Outline("", markdown.wiki_links(node.text), [])
    )
    return _references(node, found) + (list(Topic.of(node).links) if node.is_topic else [])


def memory_references(text: str) -> list[str]:
    return _pages(markdown.wiki_links(text, entries=True))


def _pages(names: list[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if not is_attachment(name)]


def _references(node: Node, found: markdown.Outline) -> list[str]:
    # Wiki links in front matter count too, as they do in Obsidian.
    names = _pages([*found.wiki_links, *markdown.wiki_links(_unindented(node.front_matter))])
    if not node.path:
        return names
    folder = Path(node.path).parent
    pages = [
        *(named_page(folder, name) for name in names),
        *(linked_file(folder, each) for each in dict.fromkeys(found.destinations)),
    ]
    return list(dict.fromkeys(filter(None, pages)))


def named_page(folder: Path, name: str, exists: Exists = os.path.isfile) -> str | None:
    """None if the name is that of another kind of file, here or above."""
    name = name.lstrip("/")
    if is_other_kind(name) and any(exists(base / name) for base in (folder, *folder.parents)):
        return None
    return os.path.normpath(folder / name) if name.startswith(("./", "../")) else name


def _unindented(text: str) -> str:
    return "\n".join(line.strip() for line in text.split("\n"))


def linked_file(folder: Path, destination: str, exists: Exists = os.path.isfile) -> str | None:
    """The document that a link means. Web addresses, anchors, images and other kinds of file mean none."""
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
