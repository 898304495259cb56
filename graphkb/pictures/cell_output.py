"""The HTML of a notebook cell's output. Whatever is not `Html` already is escaped."""

import html
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from functools import cache
from pathlib import Path

from graphkb.model.rows import clip

_CELL_CHARACTERS = 500
_PROSE_WORDS = 5
_NO_MATHS = "tex2jax_ignore mathjax_ignore"  # or Jupyter would typeset what stands between two dollar signs


class Html(str):
    """Markup that this module made."""


def block(parts: Iterable[Html]) -> str:
    """Join the parts into one output. Each carries the style, since any other may be cleared."""
    content = "".join(parts) or note("Nothing to show.")
    return f'<div class="graphkb {_NO_MATHS}"><style>{_style()}</style>{content}</div>'


def frame(page: str, title: str) -> Html:
    """Frame a whole page, which may run its scripts but cannot reach the notebook or the network."""
    # Jupyter strips the frame from a notebook that it does not trust, and leaves this text.
    instead = "Trust this notebook, or run the cell again, to see the picture."
    return _tag("iframe", instead, srcdoc=page, title=title, sandbox="allow-scripts")


def table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> Html:
    numeric = [
        any(_is_number(row[at]) for row in rows) and all(_is_number(row[at]) or row[at] is None for row in rows)
        for at in range(len(columns))
    ]

    def line(tag: str, cells: Sequence[object]) -> Html:
        styles = (
            "gk-number" if is_number else _prose_style(cell) for cell, is_number in zip(cells, numeric, strict=True)
        )
        return _tag("tr", *(_tag(tag, cell, style=style) for cell, style in zip(cells, styles, strict=True)))

    body = _tag("tbody", *(line("td", row) for row in rows))
    return _tag("div", _tag("table", _tag("thead", line("th", columns)), body), style="gk-table")


def heading(text: str) -> Html:
    return _tag("div", text, style="gk-heading")


def note(text: str) -> Html:
    return _tag("div", text, style="gk-note") if text else Html()


def passage(text: str) -> Html:
    return _tag("div", Html(html.escape(text.strip())), style="gk-passage") if text.strip() else Html()


def folded(summary: str, text: str) -> Html:
    return _tag("details", _tag("summary", summary), passage(text))


def counts(numbers: Mapping[str, int]) -> Html:
    tiles = [_tag("div", name, " ", _tag("b", f"{n:,}"), style="" if n else "gk-none") for name, n in numbers.items()]
    return _tag("div", *tiles, style="gk-counts") if tiles else Html()


def facts(values: Mapping[str, object]) -> Html:
    pairs = [_tag("div", _tag("span", name, style="gk-name"), " ", value) for name, value in values.items()]
    return _tag("div", *pairs, style="gk-facts") if pairs else Html()


def node(kind: str, text: str, width: int = _CELL_CHARACTERS, hint: str = "") -> Html:
    """Show a node's text after the mark that its kind has in pictures."""
    return _tag("span", Html(html.escape(clip(text.strip(), width))), style=f"gk-node gk-{kind}", title=hint or kind)


def arrow(label: str, direction: str) -> Html:
    return _tag("span", f"{label} →" if direction == "out" else f"← {label}", style="gk-arrow")


def chain(parts: Iterable[Html]) -> Html:
    content = joined(parts)
    return _tag("div", content, style="gk-chain") if content else Html()


def chips(values: Iterable[object]) -> Html:
    return joined(_tag("span", value, style="gk-chip") for value in values)


def code(text: str, hint: str = "") -> Html:
    return _tag("span", text, style="gk-code", title=hint)


def joined(parts: Iterable[object]) -> Html:
    return Html(" ".join(map(_shown, parts)))


def _tag(name: str, /, *content: object, style: str = "", **attributes: str) -> Html:
    written = "".join(
        f' {key}="{html.escape(value)}"' for key, value in ({"class": style} | attributes).items() if value
    )
    return Html(f"<{name}{written}>{''.join(map(_shown, content))}</{name}>")


def _shown(value: object) -> str:
    if isinstance(value, Html):
        return value
    if isinstance(value, date):
        short = f"{value:%Y-%m-%d %H:%M %Z}" if isinstance(value, datetime) else value.isoformat()
        return _tag("span", short, style="gk-time", title=value.isoformat())
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or 0.01 <= abs(value) < 1e15 else f"{value:.3g}"
    return html.escape(clip("" if value is None else str(value), _CELL_CHARACTERS))


def _prose_style(value: object) -> str:
    """Give prose a least width. Ids and times never wrap, so a narrow notebook would leave it one word a line."""
    is_prose = isinstance(value, str) and re.sub("<[^>]*>", "", _shown(value)).count(" ") >= _PROSE_WORDS
    return "gk-prose" if is_prose else ""


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


@cache
def _style() -> str:
    return " ".join(Path(__file__).with_suffix(".css").read_text(encoding="utf-8").split())
