"""The named queries in `cypher/`.

A query starts at a `// name:` line. Cypher cannot take a label or a column as a parameter, so a `// vary:` line lists
the words of the query that a caller replaces. As written, each query is complete.
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from graphkb import config

NO_LIMIT = 1 << 31  # for a query's `$most`

_NAME = re.compile(r"^// name: (\w+)\n", re.MULTILINE)
_VARY = re.compile(r"^// vary: (.+)$", re.MULTILINE)
_COMMENT = re.compile(r"(?:^|\s)//.*$", re.MULTILINE)


class Query(NamedTuple):
    name: str
    text: str
    parameters: frozenset[str]
    varied: tuple[str, ...] = ()


@lru_cache(maxsize=1024)
def get(name: str, *words: str) -> Query:
    """The query with its varied words replaced, in order, by `words`."""
    query = catalogue()[name]
    if not all(word.isidentifier() for word in words):
        raise ValueError(f"{name}: {words} are not all plain words")
    swaps = dict(zip(query.varied, words, strict=True))
    return query._replace(text=re.sub(r"(?<!\$)\b\w+", lambda word: swaps.get(word[0], word[0]), query.text))


@cache
def catalogue() -> dict[str, Query]:
    queries: dict[str, Query] = {}
    for file in sorted(config.bundled("cypher").glob("*.cypher")):
        _, *pieces = _NAME.split(file.read_text(encoding="utf-8"))
        for name, block in zip(pieces[::2], pieces[1::2], strict=True):
            text, vary = _COMMENT.sub("", block).strip(), _VARY.search(block)
            if name in queries or not text.endswith(";"):
                raise ValueError(f"{file}: {name} is declared twice or lacks its closing semicolon")
            varied = tuple(vary[1].split(", ")) if vary else ()
            queries[name] = Query(name, text, frozenset(re.findall(r"\$(\w+)", text)), varied)
    return queries
