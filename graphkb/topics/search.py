"""Searching entries, by whole words and by literal pieces of text."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from graphkb.errors import InvalidArgument
from graphkb.model.topics import Entry
from graphkb.operations.workspace import Workspace
from graphkb.search import retrieval
from graphkb.store import preferences
from graphkb.store.index import search
from graphkb.store.index.substring import Scope, holding
from graphkb.store.view import View
from graphkb.text import terms, words
from graphkb.topics import read
from graphkb.topics import weights as standing

_POOL = 100  # however few are wanted, so that a short list is the top of a longer one
_ANCHORED_HITS = 10
_SNIPPET = 200


class Hit(NamedTuple):
    entry: Entry
    score: float
    is_literal: bool  # its text holds a piece of the query as written
    has_words: bool


def find(
    workspace: Workspace,
    query: str,
    selection: read.Selection,
    most: int,
    *,
    literally: bool = True,
    by_words: bool = True,
    anchored: bool = True,
) -> list[Hit]:
    """Best first. Every filter and factor applies before `most` does."""
    if not query.strip():
        raise InvalidArgument("The query is blank. Give words to search for.")
    view, chosen = workspace.read(), preferences.read(workspace.store.path)
    anchors = anchored_topics(workspace) if anchored else {}
    wheres = [selection.filter(view)]
    if within := list(filter(selection.covers, anchors)):
        wheres.append(replace(selection, topics=within).filter(view))
    pool, parts = max(_POOL, most), pieces(query)
    worded = _by_words(view, query, wheres, pool) if by_words else {}
    holders = [node for where in wheres for node in _holding(view, parts, where, pool)] if literally else []
    weights = (chosen.rg_weight, chosen.bm25_weight) if literally and by_words else (1, 1)
    hits = []
    for node in read.nodes(view, dict.fromkeys([*worded, *holders])):
        entry, text = selection.entry(node), node.text.lower()
        share = sum(part in text for part in parts) / len(parts) if literally else 0
        score = weights[0] * share + weights[1] * worded.get(node.id, 0)
        score *= standing.SEARCHING.of(entry) * standing.freshness(entry, view.now, chosen.recency_half_life_days)
        score *= standing.ANCHORED if entry.topic in anchors else 1
        hits.append(Hit(entry, score, share > 0, node.id in worded))
    return sorted(hits, key=lambda hit: (-hit.score, -hit.entry.epoch, hit.entry.topic))[:most]


def page(
    workspace: Workspace,
    query: str,
    selection: read.Selection,
    offset: int,
    size: int,
    *,
    literally: bool,
    by_words: bool,
) -> list[Hit]:
    """A wider search ranks more entries, and so in another order. Each widening therefore only adds pages at the end,
    and pages of one size neither repeat nor skip an entry."""
    found: dict[str, Hit] = {}
    most = math.ceil(_POOL / size) * size
    while True:
        hits = find(workspace, query, selection, most, literally=literally, by_words=by_words)
        new = [hit for hit in hits if hit.entry.node.id not in found]
        found |= {hit.entry.node.id: hit for hit in new[: most - len(found)]}
        if len(hits) < most or most >= offset + size:
            return list(found.values())[offset : offset + size]
        most *= 2


def pieces(query: str) -> list[str]:
    """What is searched for literally: each run between spaces, though not common words among others."""
    found = list(dict.fromkeys(query.lower().split()))[: terms.MOST_TERMS]
    return [each for each in found if each not in words.STOP_WORDS] or found


def snippet(text: str, query: str) -> str:
    """The text around the first match, with `...` where it is cut."""
    lowered = text.lower()
    places = (lowered.find(part) for part in (*pieces(query), *words.tokens(query)[: terms.MOST_TERMS]))
    start = max(min(next((at for at in places if at >= 0), 0) - _SNIPPET // 3, len(text) - _SNIPPET), 0)
    return "..." * (start > 0) + text[start : start + _SNIPPET] + "..." * (start + _SNIPPET < len(text))


def anchor(workspace: Workspace, phrases: list[str]) -> None:
    """From now on, this client's searches favour the topics that these phrases find."""
    found: dict[str, dict[str, float]] = {}
    for phrase in phrases:
        hits = find(workspace, phrase, read.Selection(), _ANCHORED_HITS, anchored=False)
        found[phrase] = {hit.entry.topic: round(hit.score, 4) for hit in reversed(hits)}
    workspace.caller.session["anchors"] = found


def anchored_topics(workspace: Workspace) -> Mapping[str, float]:
    scores = (each for some in workspace.caller.session.get("anchors", {}).values() for each in some.items())
    return dict(sorted(scores, key=lambda each: each[1]))


def _by_words(view: View, query: str, wheres: list[search.Filter], most: int) -> dict[str, float]:
    return {candidate.node: score for score, candidate in retrieval.holding_words(view, query, wheres, most)}


def _holding(view: View, parts: list[str], where: search.Filter, most: int) -> list[str]:
    """The likeliest: a piece that few entries hold counts for more, and of a common one only the newest are seen."""
    scope = Scope(view.spaces, view.now, where.sql())
    evidence: dict[str, float] = {}
    for part in parts:
        found = view.index.read(holding, part, scope, most)
        for each in found:
            evidence[each.node] = evidence.get(each.node, 0) + 1 + 1 / len(found)
    return sorted(evidence, key=evidence.__getitem__, reverse=True)[:most]
