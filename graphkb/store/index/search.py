"""Finds passages in the search index. Each public function takes a connection from `Index.read`."""

import json
import sqlite3
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, combinations
from typing import NamedTuple

from graphkb.model import keys
from graphkb.model.times import NEVER
from graphkb.store.index import lookups
from graphkb.text import bm25, spelling, terms
from graphkb.text.bm25 import Candidate
from graphkb.text.passages import Passage
from graphkb.text.terms import Term

# Scoring a passage is the slow step, so a search begins with the rarer terms that so many passages hold.
SCORED_PASSAGES = 1_200
_RIVAL_SHARE = 0.8  # common terms with this much of a rare one's weight can beat it, as they may stand in a title
_RIVAL_TERMS = 4
_HEADING_SHARE = 0.8  # of BM25's highest score for a term
_PASSAGES_OF_A_NODE = 4
_COUNTED_PASSAGES = 20_000
_CORRECTIONS_TRIED = 5
_KNOWN_WORDS = 1_500

MATCHING = "FROM tokens CROSS JOIN passages ON passages.id = tokens.rowid WHERE tokens MATCH ?"
_SCORE = f"bm25(tokens, 1, {bm25.HEADING_WEIGHT}, {bm25.CONTEXT_WEIGHT})"
_HEADING_SCORE = "bm25(tokens, 0, 1e30, 0)"  # so heavy that length counts for nothing


class _Score(NamedTuple):
    """A passage's scores as FTS5 gives them: the lower the better."""

    passage: int
    node: str
    by_text: float
    by_heading: float


@dataclass(frozen=True)
class Filter:
    spaces: Collection[int]
    now: int
    kinds: Collection[str] = ()
    tags: Collection[str] = ()
    layers: Collection[str] = ()
    keyed: Sequence[Collection[str]] = ()  # lookup keys; a node has one of each group
    start: int = -NEVER
    end: int = NEVER

    def within(self, start: int, end: int) -> "Filter":
        return replace(self, start=max(self.start, start), end=min(self.end, end))

    def sql(self) -> tuple[str, list[object]]:
        condition = "live_until > ? AND space IN (SELECT value FROM json_each(?)) AND time >= ? AND time < ?"
        values: list[object] = [self.now, json.dumps(list(self.spaces)), self.start, self.end]
        if self.kinds:
            condition += " AND instr(?, substr(node, 1, 1))"
            values.append("".join(kind[0] for kind in self.kinds))
        if self.layers:
            condition += " AND layer IN (SELECT value FROM json_each(?))"
            values.append(json.dumps(list(self.layers)))
        for group in self.keyed:
            condition += """ AND EXISTS (SELECT 1 FROM keys
                                         WHERE key IN (SELECT value FROM json_each(?)) AND keys.id = passages.node)"""
            values.append(json.dumps(list(group)))
        if self.tags:
            condition += """ AND NOT EXISTS (SELECT 1 FROM json_each(?) AS tag
                                     WHERE NOT EXISTS (SELECT 1 FROM keys WHERE key = tag.value AND keys.id = node))"""
            values.append(json.dumps([keys.by_tag(tag) for tag in self.tags]))
        return condition, values


@dataclass
class Plan:
    """A query's terms as the index knows them."""

    counts: dict[Term, int] = field(default_factory=dict)
    weights: dict[Term, float] = field(default_factory=dict)
    absent: dict[Term, float] = field(default_factory=dict)  # with the weights that they would have had
    corrected: dict[str, str] = field(default_factory=dict)
    in_text_alone: bool = False  # a word in a title, a tag or a subject's name is then no match

    @property
    def unmatched(self) -> float:
        return sum(self.absent.values())


def plan(
    connection: sqlite3.Connection,
    wanted: Iterable[Term],
    spaces: Collection[int],
    now: int,
    is_word: Callable[[str], bool] | None = None,
    exact: bool = False,
) -> Plan:
    """Keep each term that occurs in something the caller sees. One that does not gives way to its parts or a fix."""
    visible, result = Filter(spaces, now), Plan(in_text_alone=exact)
    total = lookups.passages(connection)

    def occurs(*together: Term) -> bool:
        condition, values = visible.sql()
        query = f"SELECT 1 {MATCHING} AND {condition} LIMIT 1"
        return connection.execute(query, (_expression(together, "AND"), *values)).fetchone() is not None

    def stand_ins(term: Term) -> list[Term]:
        if occurs(term):
            return [term]
        if term.parts and not term.needs_every_part:
            return [each for part in term.parts for each in stand_ins(part)]
        if term.parts:
            parts = [stand_ins(part) for part in term.parts]
            whole = [each for part in parts for each in part]
            return whole if all(parts) and occurs(*whole) else []
        if spelling.is_correctable(term.text) and not exact:
            if occurs(apart := terms.in_two(term.text)):
                return [apart]
            for word in spelling.corrections(term.text, _words_like(connection, term.text))[:_CORRECTIONS_TRIED]:
                if is_word and is_word(term.text) and not word.startswith(term.text):
                    continue
                if occurs(correction := terms.word_term(word)):
                    result.corrected[term.text] = word
                    return [correction]
        return []

    known = {asked: stand_ins(asked) for asked in wanted}
    result.absent = {asked: bm25.rarity(1, total) for asked, found in known.items() if not found}
    for term in [each for found in known.values() for each in found][: 2 * terms.MOST_TERMS]:
        result.counts[term] = _count(connection, term, _COUNTED_PASSAGES)
        result.weights[term] = bm25.rarity(result.counts[term], total)
    return result


def matches(
    connection: sqlite3.Connection, planned: Plan, where: Filter, nodes: int, pool: int = 0
) -> tuple[list[Candidate], int]:
    """Return the likeliest passages of at least `nodes` nodes, if there are so many, and how many were seen to match.

    They are chosen by their words alone, at any age. Those that can score best are scored first, and the rest only if
    those are too few.
    """
    scored: dict[int, _Score] = {}
    seen: set[str] = set()
    most = max(SCORED_PASSAGES, 2 * nodes)
    for selection in _selections(planned, nodes):
        is_cut = True
        while is_cut and len(seen) < nodes:  # a few long files can take every place, so the next round is without them
            best = _best(connection, planned, selection, where, seen, most)
            scored |= {each.passage: each for each in best}
            seen |= {each.node for each in best}
            is_cut = len(best) == most
    by_text = sorted(scored.values(), key=lambda each: (each.by_text, -each.passage))
    # BM25 counts a passage's length against its heading too, which ranking does not.
    by_heading = sorted((each for each in by_text if each.by_heading), key=lambda each: each.by_heading)
    chosen = [*_of_first_nodes(by_text, max(2 * nodes + 30, pool)), *_of_first_nodes(by_heading, max(nodes, 10))]
    return candidates(connection, list(dict.fromkeys(chosen)), where), len(seen)


def in_order(connection: sqlite3.Connection, tokens: Sequence[str], where: Filter, nodes: int) -> list[Candidate]:
    """Return the likeliest passages that hold these tokens side by side."""
    phrase = Term("", (" ".join(tokens[: terms.MOST_TERMS]),))
    best = _best(connection, Plan(counts={phrase: 0}), _expression([phrase], "OR"), where, (), nodes)
    return candidates(connection, [each.passage for each in best], where)


def _selections(planned: Plan, nodes: int) -> Iterator[str]:
    """Yield ever wider expressions for the passages that are worth scoring. The last takes all that match."""
    by_rarity = sorted(planned.counts, key=planned.counts.__getitem__)
    totals = list(accumulate(planned.counts[term] for term in by_rarity))
    taken = bisect_right(totals, SCORED_PASSAGES)
    if not taken and len(by_rarity) > 1:
        yield _expression(planned.counts, "AND")
    taken = max(taken, bisect_left(totals, nodes) + 1)
    bar = bisect_left(totals, nodes)  # enough passages hold this term or a rarer one
    while taken < len(by_rarity):
        rivals = _outweighing(planned, by_rarity[taken:], _RIVAL_SHARE * planned.weights[by_rarity[bar]])
        yield " OR ".join([_expression(by_rarity[:taken], "OR"), *(f"({_expression(each, 'AND')})" for each in rivals)])
        bar, taken = taken, 2 * taken
    if by_rarity:
        yield _expression(planned.counts, "OR")


def _outweighing(planned: Plan, common: list[Term], weight: float) -> list[tuple[Term, ...]]:
    """Return the smallest groups of common terms that together weigh so much."""
    groups: list[tuple[Term, ...]] = []
    sizes = range(1, _RIVAL_TERMS + 1)
    for group in (*(each for size in sizes for each in combinations(common[:_RIVAL_TERMS], size)), tuple(common)):
        if sum(planned.weights[term] for term in group) >= weight and not any(map(set(group).issuperset, groups)):
            groups.append(group)
    return groups


def _best(
    connection: sqlite3.Connection,
    planned: Plan,
    selection: str,
    where: Filter,
    without: Collection[str],
    most: int,
) -> list[_Score]:
    """Score the selected passages by all of the plan's terms, and return the best."""
    column = "body : " if planned.in_text_alone else ""
    condition, values = where.sql()
    if without:
        condition += " AND node NOT IN (SELECT value FROM json_each(?))"
        values.append(json.dumps(list(without)))
    scored = _expression(planned.counts, "OR")
    if selection in (scored, _expression(planned.counts, "AND")):  # it names each term once, so it can do the scoring
        scored = selection
    else:  # the plus sign keeps SQLite from handing the list to FTS5, which would search once for each row
        condition += " AND +tokens.rowid IN (SELECT rowid FROM tokens WHERE tokens MATCH ?)"
        values.append(f"{column}({selection})")
    # The offset keeps the two queries apart, or each score would be worked out twice.
    query = f"""SELECT * FROM (SELECT tokens.rowid AS passage, node, {_SCORE} AS by_text, {_HEADING_SCORE} AS by_heading
                               {MATCHING} AND {condition} LIMIT -1 OFFSET 0)
                ORDER BY min(by_text, {_HEADING_SHARE} * by_heading), passage DESC LIMIT ?"""
    return list(map(_Score._make, connection.execute(query, (f"{column}({scored})", *values, most))))


def _of_first_nodes(scores: list[_Score], nodes: int) -> Iterator[int]:
    """Yield the first few passages of each of the first nodes."""
    taken = dict[str, int]()
    for each in scores:
        taken[each.node] = taken.get(each.node, 0) + 1
        if len(taken) > nodes:
            return
        if taken[each.node] <= _PASSAGES_OF_A_NODE:
            yield each.passage


def newest(connection: sqlite3.Connection, where: Filter, most: int) -> tuple[list[Candidate], int]:
    """Return the first passage of the newest nodes that pass the filter, and how many were seen."""
    condition, values = where.sql()
    query = f"""SELECT id FROM passages AS this WHERE {condition}
                AND id = (SELECT min(id) FROM passages WHERE node = this.node) ORDER BY time DESC, id DESC LIMIT ?"""
    found = [passage for (passage,) in connection.execute(query, (*values, max(most, SCORED_PASSAGES)))]
    return candidates(connection, found[:most], where), len(found)


def newest_nodes(connection: sqlite3.Connection, where: Filter, most: int) -> list[str]:
    condition, values = where.sql()
    query = f"SELECT DISTINCT node FROM passages WHERE {condition} ORDER BY time DESC, id DESC LIMIT ?"
    return [node for (node,) in connection.execute(query, (*values, most))]


def openings(connection: sqlite3.Connection, node_ids: Collection[str], where: Filter) -> list[Candidate]:
    """Return the first passage of each of these nodes that passes the filter."""
    condition, values = where.sql()
    query = f"SELECT min(id) FROM passages WHERE node IN (SELECT value FROM json_each(?)) AND {condition} GROUP BY node"
    found = connection.execute(query, (json.dumps(list(node_ids)), *values))
    return candidates(connection, [each for (each,) in found], where)


def tagged(connection: sqlite3.Connection, tags: Collection[str]) -> list[int]:
    """Return the passages of the nodes that carry all of these tags."""
    nodes = " INTERSECT ".join(["SELECT id FROM keys WHERE key = ?"] * len(some := list(tags)[:100]))
    query = f"SELECT id FROM passages WHERE node IN ({nodes})"
    return [passage for (passage,) in connection.execute(query, [keys.by_tag(tag) for tag in some])]


def allowed(connection: sqlite3.Connection, passage_ids: list[int], where: Filter) -> dict[int, bool]:
    """Tell for each of these passages whether it passes the filter. Those that are gone are left out."""
    condition, values = where.sql()
    query = f"SELECT id, {condition} FROM passages WHERE id IN (SELECT value FROM json_each(?))"
    return dict(connection.execute(query, (*values, json.dumps(passage_ids))))


def nodes_of(connection: sqlite3.Connection, passage_ids: list[int]) -> dict[int, str]:
    query = "SELECT id, node FROM passages WHERE id IN (SELECT value FROM json_each(?))"
    return dict(connection.execute(query, (json.dumps(passage_ids),)))


def holding(connection: sqlite3.Connection, stems: Collection[str], where: Filter) -> list[str]:
    """Return the nodes that hold every one of these stems, in any of their passages."""
    condition, values = where.sql()
    each = f"SELECT node {MATCHING} AND {condition}"
    arguments = [value for stem in stems for value in (f'"{stem}"', *values)]
    return sorted({node for (node,) in connection.execute(" INTERSECT ".join([each] * len(stems)), arguments)})


def candidates(connection: sqlite3.Connection, passage_ids: list[int], where: Filter) -> list[Candidate]:
    """Return those of these passages that pass the filter, in the same order."""
    condition, values = where.sql()
    query = f"""SELECT passages.id, node, time, importance, session, speaker, body, heading, context,
                       first_line, text, place
                FROM json_each(?) AS given CROSS JOIN passages ON passages.id = given.value
                CROSS JOIN tokens ON tokens.rowid = given.value WHERE {condition}"""
    found = connection.execute(query, (json.dumps(passage_ids), *values))
    return [Candidate._make((*row[:-3], Passage(*row[-3:]))) for row in found]


def _expression(some: Iterable[Term], operator: str) -> str:
    """Spell terms as an FTS5 query. Tokens never hold a quote, so nothing in one can become syntax."""
    return f" {operator} ".join("(" + " OR ".join(f'"{phrase}"' for phrase in term.phrases) + ")" for term in some)


def _count(connection: sqlite3.Connection, term: Term, most: int) -> int:
    query = "SELECT count(*) FROM (SELECT 1 FROM tokens WHERE tokens MATCH ? LIMIT ?)"
    return int(connection.execute(query, (_expression([term], "OR"), most)).fetchone()[0])


def _words_like(connection: sqlite3.Connection, word: str) -> set[str]:
    """Return known words that begin or end as this one does. One typo, even a swap, cannot spoil both ends."""
    kept, edits = min(3, (len(word) - 1) // 2), spelling.allowed_edits(word)
    query = (
        "SELECT word FROM words WHERE {0} >= ?1 AND {0} < ?1 || char(1114111) AND length(word) BETWEEN ? AND ? LIMIT ?"
    )
    searches = (
        ("word", word[:kept], len(word) + edits),
        ("reversed", word[::-1][:kept], len(word) + edits),
        ("word", word, spelling.LONGEST_WORD),
    )
    return {
        found
        for column, start, longest in searches
        for (found,) in connection.execute(query.format(column), (start, len(word) - edits, longest, _KNOWN_WORDS))
    }
