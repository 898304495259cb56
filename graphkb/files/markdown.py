"""Tells apart the headings, links, prose and code of a Markdown text."""

import re
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from graphkb.files import dense_markup
from graphkb.model.topics import Address

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.parser_inline import RuleFuncInlineType as Rule
    from markdown_it.rules_block import StateBlock
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

# Brackets after a word are an index, as in df[["a"]], and those within a path are a route, as in app/[[lang]]/page.
WIKI_LINK = re.compile(
    r"\[\[(?<![A-Za-z0-9)]\[\[)(?!(?<=\w/\[\[)[^\[\]\n]{1,1000}\]\]/\w)([^\[\]\n]{1,1000})\]\](?!\()"
)
HEADING_ID = re.compile(r"\{[ :]*#([\w-]*)[^{}]{0,300}\}$")
_FRAGMENT = re.compile(r"#(?=\S)|(?<!\b[A-Za-z])#|\^(?=[\w-]+$)")  # not the sign in `C# basics`
# Between double brackets but no name: a shell's test, a character class, a route, a list, or a template's blank.
_VALUE = r"""(?:"[^"]*"|'[^']*'|[-\d.]+)"""
_NO_NAME = re.compile(
    rf" (?:[-!].*|.*[$=].*) |:\w+:|\.\.\.\w+|{_VALUE}(?:, ?{_VALUE})+|" r"[^|#]*(?:\{\{|\{%|<%|\$\{).*"
)
_MATH = re.compile(r"\$\$(?:(?!\n\s*\n)[^$`]){1,2000}\$\$|\$(?![\s\d])[^$`\n]{1,500}(?<![\s\\])\$(?!\w)")
_MATH_OR_LINK = re.compile(rf"\\\$|{WIKI_LINK.pattern}|(?P<math>{_MATH.pattern})")
_FOOTNOTE = re.compile(r"\[\^[^\]\n]{1,100}\]:")
_HTML_HEADING = re.compile(r"<h[1-6][^>]*>(.{1,500}?)</h[1-6]>", re.DOTALL | re.IGNORECASE)
_LINE_END = re.compile(r"(?<=\n)|(?<=\r)(?!\n)")
_CODE_SPAN = re.compile(r"(?<![`\\])(`{1,20})(?!`)(?:(?!\n\s*\n).){1,2000}?(?<!`)\1(?!`)", re.DOTALL)
_NOT_RUNNING = re.compile(
    r"^ {0,3}#{1,6} .*|^.*\n[=-]{3,}[ \t]*$|^ {0,3}\[[^\]^\n]{1,999}\]:.*"  # headings and definitions
    r"|\[\[[^\[\]\n]{1,1000}\]\]|\[[^\[\]]{0,1000}\](?:\([^()\n]{0,2000}\)|\[[^\[\]\n]{0,200}\])?"
    r"|<[A-Za-z/!][^<>]{0,1000}>|\b(?:https?://|www\.)\S+",
    re.MULTILINE,
)
# Without these, no double brackets are in code, a formula, HTML or another link.
_MAY_HIDE_LINK = re.compile(r"[`<$\\\t\r\0]|~~~|\][(:]| {4}")
_UNCLOSED_BRACKETS = re.compile(r"(?:!?\[[^\[\]]*+){8}|!?\[[^\[\]]*+\](?:\((?:[^\s()]|\([^\s()]*+\))*+){4}")
_LONGEST_LABEL = 5000
_OPENING = 2000  # characters; so many are parsed even of a dense text
_PLAIN = re.compile(r"(?:[^\n!\[\]\\`*_<&$]|!(?!\[))++")
_FIRST_HEADING = re.compile(r"^ {0,3}#{1,6}[ \t]+\S.{0,1000}|^\S.{0,1000}\n(?:=+|--+)[ \t\r]*$", re.MULTILINE)
_LINK = re.compile(
    rf"\\.|{WIKI_LINK.pattern}"
    r"|\]\( *+(?:<(?P<enclosed>[^<>\n]++)>|(?P<bare>(?:[^\s()<\[]|\([^\s()]*+\))++))(?=\)|\s+[\"')(])"
    r"|^ {0,3}\[[^\[\]^\n]++\]: *<?(?P<defined>[^\s<>]+)",
    re.MULTILINE,
)
_BLOCK_START = re.compile(r"```|~~~|^(?: {4}|\t|[ >]*<)|^[ >*+-]* {4}", re.MULTILINE)


class Outline(NamedTuple):
    heading: str
    wiki_links: list[str]  # the names in [[double brackets]], without heading or display text
    destinations: list[str]  # of [ordinary](links) and ![embeds](too), as written


class Heading(NamedTuple):
    level: int
    text: str
    first: int  # its line, counted from 0
    end: int  # the line after it, or after its underline


def headings(text: str) -> list[Heading]:
    """List the headings that divide a text: not those in code, a quotation or a list."""
    return [
        Heading(int(block.tag[1]), bare_heading(inline.content), block.map[0], block.map[1])
        for block, inline in pairwise(_parser().parse(text))
        if block.type == "heading_open" and block.level == 0 and block.map
    ]


def bare_heading(heading: str) -> str:
    """Return a heading as it is shown, without its signs and emphasis."""
    return outline(heading if re.match(r"#{1,6} ", heading) else f"# {heading}").heading


def lines_of(text: str) -> list[str]:
    """Cut a text into lines as the parser counts them, each with its end."""
    return _LINE_END.split(text)


def wiki_links(text: str, *, entries: bool = False) -> list[str]:
    """List the wiki links as `outline` does. Most memories can spare the parser, for which other writers wait."""
    if not WIKI_LINK.search(text):
        return []
    if _MAY_HIDE_LINK.search(text):
        return outline(text, entries=entries).wiki_links
    return [name for inside in WIKI_LINK.findall(text) if (name := wiki_target(inside, entries=entries))]


def outline(text: str, *, entries: bool = False) -> Outline:
    """Find a text's first heading and its links."""
    if dense_markup.is_dense(text):
        return _quick_outline(text, entries=entries)
    parser = _parser()
    definitions: dict[str, object] = {}
    heading, names, destinations = "", [], []
    in_heading = False
    for block in parser.parse(text, definitions):
        if block.type == "html_block" and not heading and (found := _HTML_HEADING.search(block.content[:5000])):
            heading = re.sub(r"<[^>]*>", "", found[1]).strip()
        wants_heading = in_heading and not heading
        in_heading = block.type == "heading_open"
        if block.type != "inline" or not (wants_heading or "[" in block.content):
            continue
        spans: list[Token] = []
        parser.inline.parse(block.content, parser, definitions, spans)
        if wants_heading:
            heading = HEADING_ID.sub("", "".join(map(shown, spans)).strip()[:1000])
        for span in spans:
            if span.type in ("link_open", "image"):
                destinations.append(str(span.attrs["src" if span.type == "image" else "href"]))
            elif span.type == "wiki_link" and (name := wiki_target(span.content, entries=entries)):
                names.append(name)
    return Outline(" ".join(heading.split()), names, destinations)


def _quick_outline(text: str, *, entries: bool) -> Outline:
    """Find the outline of a dense text without the parser, by patterns over its prose."""
    said = prose(text)
    names: list[str] = []
    destinations: list[str] = []
    for inside, *written in dict.fromkeys(_LINK.findall(said)):
        if inside and (name := wiki_target(inside, entries=entries)):
            names.append(name)
        destinations += filter(None, written)
    heading = outline(text[: text.rfind("\n", 0, _OPENING) + 1]).heading
    if not heading and (first := _FIRST_HEADING.search(said)):
        heading = outline(text[first.start() : first.end()][:_OPENING]).heading
    return Outline(heading, names, destinations)


def prose(text: str, *, html: bool = False) -> str:
    """Blank out a text's code, and unless `html` its formulas and HTML blocks. The rest stays in place."""
    if _BLOCK_START.search(text):
        lines = _LINE_END.split(text)
        for kind, first, end, _ in dense_markup.blocks(lines) if dense_markup.is_dense(text) else _blocks(text):
            if kind in ("fence", "code_block") or (kind == "html_block" and not html):
                lines[first:end] = map(_blanked, lines[first:end])
        text = "".join(lines)
    if "`" in text:
        text = _CODE_SPAN.sub(lambda found: _blanked(found[0]), text)
    if "$" in text and not html:
        text = _MATH_OR_LINK.sub(lambda found: _blanked(found[0]) if found["math"] else found[0], text)
    return text


def _blocks(text: str) -> list[dense_markup.Block]:
    return [dense_markup.Block(each.type, each.map[0], each.map[1]) for each in _parser().parse(text) if each.map]


def running_text(text: str) -> str:
    """Blank out all that `prose` does, and headings, links and addresses too."""
    return _NOT_RUNNING.sub(lambda found: _blanked(found[0]), prose(text))


def escaped(text: str) -> str:
    """Return one line that shows as it is written."""
    return re.sub(r"[\\`*\[\]<]|(?<![^\W_])_|_(?![^\W_])|%(?=%)|&(?=#?\w+;)", r"\\\g<0>", " ".join(text.split()))


def closed(text: str) -> str:
    """End a text's last line, and close a block of code that it leaves open, so that more can follow."""
    text = text if text.endswith("\n") or not text else text + "\n"
    if "```" not in text and "~~~" not in text:
        return text
    if dense_markup.is_dense(text):
        fence = "".join(block.unclosed for block in dense_markup.blocks(_LINE_END.split(text)))
    else:
        last = _parser().parse(text + "\nmore")[-1]
        fence = last.markup if last.type == "fence" else ""
    return f"{text}{fence}\n" if fence else text


def _blanked(text: str) -> str:
    return " " * len(text) if text.isprintable() else re.sub(r"[^\r\n]", " ", text)


def shown(span: "Token") -> str:
    """Return the words that a reader sees of a piece of a line."""
    if span.type == "wiki_link":
        return span.content.rpartition("|")[2]
    if span.type.endswith("break"):
        return " "
    return span.content if span.type in ("text", "text_special", "code_inline") else ""


def wiki_target(inside: str, *, entries: bool = False) -> str:
    """Return the name in a wiki link. With `entries`, the fragment stays where it can name an entry of a topic."""
    if _NO_NAME.fullmatch(inside):
        return ""
    name = inside.partition("|")[0].removesuffix("\\")  # in a table the bar is escaped
    if entries and Address.parse(name.strip()):
        return name.strip()
    return _FRAGMENT.split(name.strip(), maxsplit=1)[0].strip()


def _as_text(pattern: re.Pattern[str]) -> "Rule":
    """Make a rule that takes what the pattern matches as plain text."""

    def rule(state: "StateInline", silent: bool) -> bool:
        if not (match := pattern.match(state.src, state.pos, state.posMax)):
            return False
        if not silent:
            state.push("text", "", 0).content = match[0]
        state.pos = match.end()
        return True

    return rule


def _wiki_link(state: "StateInline", silent: bool) -> bool:
    match = WIKI_LINK.match(state.src, state.pos, state.posMax)
    if not match or _NO_NAME.fullmatch(match[1]):
        return False
    if not silent:
        state.push("wiki_link", "", 0).content = match[1]
    state.pos = match.end()
    return True


def _footnote(state: "StateBlock", first: int, end: int, silent: bool) -> bool:
    """Read a footnote as a paragraph. A note of one word would otherwise be read as a link's address."""
    from markdown_it.rules_block import paragraph

    is_note = _FOOTNOTE.match(state.src, state.bMarks[first] + state.tShift[first]) is not None
    return is_note and (silent or paragraph(state, first, end, silent))


def _if_closed(rule: "Rule") -> "Rule":
    """Try a rule only on a bracket that is closed. The parser's search, twenty levels deep, is slow on a run."""

    def tried(state: "StateInline", silent: bool) -> bool:
        source, at, closer = state.src, state.pos, "]" if state.env.get("references") else "]("
        return (
            source[at] in "!["
            and not _UNCLOSED_BRACKETS.match(source, at)
            and source.find(closer, at, at + _LONGEST_LABEL) >= 0
            and rule(state, silent)
        )

    return tried


def new_parser(**options: bool) -> "MarkdownIt":
    """Make a parser of CommonMark with wiki links, formulas and footnotes, to read a text as the graph does."""
    from markdown_it import MarkdownIt, rules_inline

    parser = MarkdownIt("commonmark", options)
    parser.block.ruler.before("reference", "footnote", _footnote, {"alt": ["paragraph"]})
    parser.inline.ruler.at("link", _if_closed(rules_inline.link))
    parser.inline.ruler.at("image", _if_closed(rules_inline.image))
    parser.inline.ruler.before("link", "wiki_link", _wiki_link)
    parser.inline.ruler.before("link", "formula", _as_text(_MATH))  # brackets in `$R[[x]]$` are no link
    return parser


@cache
def _parser() -> "MarkdownIt":
    parser = new_parser()
    # Reading inline markup is the slow part, so `outline` does it only for the blocks that need it.
    parser.core.ruler.enableOnly(["normalize", "block"])
    parser.inline.ruler.at("text", _as_text(_PLAIN))  # its own stops at every sign that a plug-in might want
    return parser
