"""Finds the first heading and the links of a Markdown text. What stands in code is neither."""

import re
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

WIKI_LINK = re.compile(r"\[\[([^\[\]\n]{1,1000})\]\](?!\()")
_FRAGMENT = re.compile(r"#(?=\S)|\^(?=[\w-]+$)")  # not the sign in `C# basics`
_SHELL_TEST = re.compile(r" (?:[-!].*|.*[$=].*) |:\w+:")
_FOOTNOTE = re.compile(r"^\[\^[^\]\n]{1,100}\]:[ \t]*", re.MULTILINE)  # or the note would be read as a link's address
_HEADING_ID = re.compile(r"\{[ :]*#[^}]*\}$")
_HTML_HEADING = re.compile(r"<h[1-6][^>]*>(.{1,500}?)</h[1-6]>", re.DOTALL | re.IGNORECASE)


class Outline(NamedTuple):
    heading: str
    wiki_links: list[str]  # the names in [[double brackets]], without heading or display text
    destinations: list[str]  # of [ordinary](links), as written


def outline(text: str) -> Outline:
    parser = _parser()
    definitions: dict[str, object] = {}
    heading, wiki_links, destinations = "", [], []
    in_heading = False
    for block in parser.parse(_FOOTNOTE.sub("", text), definitions):
        if block.type == "html_block" and not heading and (found := _HTML_HEADING.search(block.content[:5000])):
            heading = re.sub(r"<[^>]*>", "", found[1]).strip()
        wants_heading = in_heading and not heading
        in_heading = block.type == "heading_open"
        if block.type != "inline" or not (wants_heading or "[" in block.content):
            continue
        spans: list[Token] = []
        parser.inline.parse(block.content, parser, definitions, spans)
        if wants_heading:
            heading = _HEADING_ID.sub("", "".join(map(_shown, spans)).strip()[:1000])
        for span in spans:
            if span.type == "link_open":
                destinations.append(str(span.attrs["href"]))
            elif span.type == "wiki_link" and (name := _target(span.content)):
                wiki_links.append(name)
    return Outline(" ".join(heading.split()), wiki_links, destinations)


def _shown(span: "Token") -> str:
    if span.type == "wiki_link":
        return span.content.rpartition("|")[2]
    return span.content if span.type in ("text", "text_special", "code_inline") else " " * (span.type == "softbreak")


def _target(inside: str) -> str:
    name = inside.partition("|")[0].removesuffix("\\")  # in a table the bar is escaped
    return _FRAGMENT.split(name.strip(), maxsplit=1)[0].strip()


def _wiki_link(state: "StateInline", silent: bool) -> bool:
    match = WIKI_LINK.match(state.src, state.pos, state.posMax)
    if not match or _SHELL_TEST.fullmatch(match[1]):
        return False
    if not silent:
        state.push("wiki_link", "", 0).content = match[1]
    state.pos = match.end()
    return True


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark")
    parser.inline.ruler.before("link", "wiki_link", _wiki_link)
    # Reading inline markup is the slow part, so `outline` does it only for the blocks that need it.
    parser.core.ruler.enableOnly(["normalize", "block"])
    return parser
