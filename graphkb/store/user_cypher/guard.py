"""Refuses user Cypher that does anything but read the graph.

A read-only transaction is not enough: the engine still reads and writes files and loads extensions inside one.
"""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from graphkb.errors import QueryError, quote
from graphkb.model.limits import JSON_DEPTH
from graphkb.text.word_lists import WordLists

_WRITES = frozenset(("ALTER", "CREATE", "DELETE", "DETACH", "DROP", "MERGE", "REMOVE", "SET"))
_OUTSIDE = frozenset(("ATTACH", "CALL", "COPY", "EXPORT", "IMPORT", "INSTALL", "LOAD", "UNINSTALL"))
_OPENERS = ("MATCH", "OPTIONAL", "UNWIND", "WITH", "RETURN")
_RESERVED = frozenset(WordLists(__file__).words("reserved"))

_TOKEN = re.compile(
    r"""(?P<comment>//[^\n\r]*|/\*.*?\*/)
      | (?P<space>\s+)
      | (?P<string>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
      | (?P<quoted>`[^`]*`)
      | (?P<number>\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)
      | (?P<word>\w+)
      | (?P<unclosed>['"`]|/\*)
      | (?P<mark>.)""",
    re.VERBOSE | re.DOTALL,
)


def check(query: str) -> str:
    """Refuse a query that does more than read. Return it without comments, so the engine reads what was checked."""
    pieces = [(" ", "space") if m["comment"] else (m[0], m.lastgroup) for m in _TOKEN.finditer(query)]
    tokens = [piece for piece in pieces if piece[1] != "space"]
    if tokens and tokens[-1][0] == ";":
        tokens.pop()
    depth = 0
    for at, (text, kind) in enumerate(tokens):
        if kind == "unclosed":
            raise QueryError(f"The query opens {text} and never closes it. Close it, or pass the text as a parameter.")
        if text == ";":
            raise QueryError("The query holds several statements. Send one at a time.")
        depth += (text in ("(", "[", "{")) - (text in (")", "]", "}"))
        if depth > JSON_DEPTH:
            raise QueryError(f"The query nests brackets more than {JSON_DEPTH} deep. Flatten it.")
        if kind == "word" and not _is_name(tokens, at):
            _check_keyword(text.upper())
    if not tokens or tokens[0][0].upper() not in _OPENERS:
        raise QueryError(f"cypher is read-only, and a query starts with {', '.join(_OPENERS)}; got {quote(query, 30)}.")
    return "".join(text for text, _ in pieces).strip()


def bare_name(query: str) -> str | None:
    """Return the name, in lower case, if the query is nothing else. No Cypher that reads is a single word."""
    match = re.fullmatch(r"([\w-]+)\s*;?", query.strip())
    return match[1].lower().replace("-", "_") if match else None


def parameter_names(query: str) -> list[str]:
    tokens = [match[0] for match in _TOKEN.finditer(query)]
    return [name.strip("`") for mark, name in pairwise(tokens) if mark == "$"]


def bind(query: str, values: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """Return the query and its values as the engine needs them.

    It takes a missing value for NULL, refuses a spare one, and counts backticks as part of a name.
    """
    tokens, used = [match[0] for match in _TOKEN.finditer(query)], {}
    for at in (at for at in range(1, len(tokens)) if tokens[at - 1] == "$"):
        if (name := tokens[at].strip("`")) not in values:
            raise QueryError(f"The query uses the parameter {name!r}, which has no value. Give it in parameters.")
        if tokens[at].lower() in _RESERVED:
            tokens[at] = f"`{name}`"
        used[tokens[at]] = values[name]
    return "".join(tokens), used


def _is_name(tokens: list[tuple[str, str | None]], at: int) -> bool:
    """Tell whether a word stands where only a parameter, a property or a map key can."""
    before, after = tokens[at - 1][0] if at else "", tokens[at + 1][0] if at + 1 < len(tokens) else ""
    is_property = before == "." and at >= 2 and tokens[at - 2][1] in ("word", "quoted")
    return before == "$" or is_property or (after == ":" and before in ("{", ","))


def _check_keyword(word: str) -> None:
    if word in _WRITES:
        raise QueryError(f"cypher is read-only, so {word} is refused. Use remember, update, link or forget to write.")
    if word in _OUTSIDE:
        raise QueryError(
            f"cypher is read-only and reaches only the graph, so {word} is refused. "
            f"If it is meant as a name, write `{word.lower()}` in backticks."
        )
