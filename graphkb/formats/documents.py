"""What a text says about itself: its title, its other names, and what it links to."""

import os
import re
from dataclasses import replace
from pathlib import Path, PurePath
from urllib.parse import unquote

from graphkb.formats import front_matter, markdown
from graphkb.model.keys import DOCUMENT_SUFFIXES, MARKDOWN_SUFFIXES
from graphkb.model.limits import LABEL_CHARACTERS
from graphkb.model.rows import Node

_FOLDER_PAGES = ("index", "_index", "README", "readme")  # a link to a folder means its front page
_ADDRESS = re.compile(r"[a-zA-Z][\w+.-]*:|//|www\.")
_TEMPLATE = re.compile(r"[{}$<>*]")
_ATTACHMENT = re.compile(
    r"\.(png|jpe?g|gif|svg|webp|avif|bmp|ico|pdf|mp[34]|m4a|wav|ogg|mov|webm|zip|canvas|base|csv|xlsx?|docx?|pptx?)$",
    re.IGNORECASE,
)
_UNDERLINED = re.compile(r"^(\S.{0,199})\n([=~#*^-])\2{2,}[ \t]*$", re.MULTILINE)


def is_markdown(node: Node) -> bool:
    return node.kind == "document" and (not node.path or node.path.lower().endswith(MARKDOWN_SUFFIXES))


def with_text(node: Node, text: str) -> tuple[Node, list[str]]:
    """The node holding this text, and what the text links to. A text without front matter keeps the node's."""
    if node.kind != "document":
        node = replace(node, text=text, title=node.title or PurePath(node.path).name)
        return node, references(node)
    if is_markdown(node):
        front, body = front_matter.split(text)
        found = markdown.outline(body)
    else:
        front, body = "", text
        underlined = _UNDERLINED.search(text[:2000])
        found = _wiki_links_only(text)._replace(heading=underlined[1].strip() if underlined else "")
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
    return _references(node, markdown.outline(node.text) if is_markdown(node) else _wiki_links_only(node.text))


def _wiki_links_only(text: str) -> markdown.Outline:
    return markdown.Outline("", markdown.outline(text).wiki_links if "[[" in text else [], [])


def _references(node: Node, found: markdown.Outline) -> list[str]:
    folder = Path(node.path).parent
    names = [name for name in found.wiki_links if not _ATTACHMENT.search(name)]
    if node.path:
        names = [os.path.normpath(folder / name) if name.startswith(("./", "../")) else name for name in names]
        names += filter(None, (_linked_file(folder, each) for each in dict.fromkeys(found.destinations)))
    # Wiki links in front matter count too, as they do in Obsidian.
    names += [
        name for name in _wiki_links_only(_unindented(node.front_matter)).wiki_links if not _ATTACHMENT.search(name)
    ]
    return list(dict.fromkeys(names))


def _unindented(text: str) -> str:
    return "\n".join(line.strip() for line in text.split("\n"))


def _linked_file(folder: Path, destination: str) -> str | None:
    """The document that a link means. Web addresses, anchors, images and other kinds of file mean none."""
    path = unquote(re.split(r"[#?]", destination, maxsplit=1)[0])
    if not path or _ADDRESS.match(path) or _TEMPLATE.search(path) or "\0" in path:
        return None
    # A leading slash means the root of a site or repository, which is one of the folders above.
    bases = (folder, *folder.parents) if path.startswith("/") else (folder,)
    targets = [Path(os.path.normpath(base / path.lstrip("/"))) for base in bases]
    if path.lower().endswith(DOCUMENT_SUFFIXES):
        return str(next(filter(os.path.isfile, targets), targets[0]))
    # Site generators drop the suffix or turn it into .html. Such a link counts only if its page is there.
    for target in targets:
        stem = str(target).removesuffix(".html")
        pages = [stem, *(str(Path(stem, name)) for name in _FOLDER_PAGES)]
        for page in (Path(page + suffix) for page in pages for suffix in MARKDOWN_SUFFIXES[:3]):
            if os.path.isfile(page):
                return str(page)
    return None
