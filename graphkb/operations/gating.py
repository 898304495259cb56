"""How a new memory stands to those already stored. Every door that screens its writes asks here."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import cast

from graphkb.model import keys, times
from graphkb.model.access import GLOBAL
from graphkb.model.rows import CLOSED_STATUSES, Node
from graphkb.rules import gates, words
from graphkb.store import alike, search
from graphkb.store.transaction import Transaction

# The work for one write is bounded by these, whatever the size of the store.
_FETCHED = 12  # by each search
_COMPARED = 12
_NEAREST = 4  # by meaning
_EMBEDDED = 2  # stored texts whose vectors are not at hand
_WORTH_EMBEDDING = 0.3  # their share of words in common
_SHOWN = 3

_STOP_STEMS = frozenset(map(words.stem, words.STOP_WORDS))


@dataclass
class Verdict:
    refusal: str = ""  # why the text is chatter
    repeat: Node | None = None  # a memory that surely says the same
    conflicts: list[Node] = field(default_factory=list)
    similar: list[Node] = field(default_factory=list)

    def noted(self, memory: Node) -> Node:
        """The memory as it is to be stored, so that lint can list what is still open."""
        found = (("conflict", self.conflicts), ("similar", self.similar))
        notes = (f"{old.id} {relation} {_wording(old, memory)}" for relation, some in found for old in some)
        return replace(memory, lookalikes=tuple(notes))


def noted_id(note: str) -> str:
    return note.partition(" ")[0]


def standing(note: str, old: Node, new: Node) -> gates.Relation | None:
    """How a noted pair stands now. What was decided holds until a text is edited; from then on the words decide."""
    if not same_subject(old, new):
        return None
    _, *decided = note.split()  # earlier releases noted the id alone
    if decided[1:] == [_wording(old, new)] and not gates.same(old.text, new.text):
        return cast(gates.Relation, decided[0])
    return gates.compare(old.text, new.text)


def examine(transaction: Transaction, memory: Node) -> Verdict:
    """Set `replaces` first: a correction is never chatter, and is not compared with what it replaces."""
    if not memory.replaces and (refusal := gates.refusal(memory.text, has_subject=bool(memory.about))):
        return Verdict(refusal=refusal)
    related = list(_related(transaction, memory))
    exact = (transaction.node(each.id) for each in transaction.find(keys.by_text(memory.text)))
    repeats = [
        *sorted(filter(None, exact), key=lambda old: old.id in memory.replaces),
        *(old for old, relation in related if relation == "same"),
    ]
    # Only among the owner's rows: another owner's copy would leave this one's assistants without the fact.
    homes = (memory.space, memory.space._replace(project=GLOBAL))
    for old in repeats:
        if old.space in homes and same_subject(old, memory) and not _recurs(old, memory):
            return Verdict(repeat=old, conflicts=_verdict(related).conflicts)
    return _verdict(related)


def lookalikes(transaction: Transaction, memory: Node) -> Verdict:
    """The live memories that this one contradicts, and those that it nearly repeats."""
    return _verdict(list(_related(transaction, memory)))


def same_subject(first: Node, second: Node) -> bool:
    """The same words about different entities are different facts."""
    return not (first.about and second.about and set(first.about).isdisjoint(second.about))


def _verdict(related: list[tuple[Node, gates.Relation]]) -> Verdict:
    return Verdict(
        conflicts=[old for old, relation in related if relation == "conflict"][:_SHOWN],
        similar=[old for old, relation in related if relation != "conflict"][:_SHOWN],
    )


def _related(transaction: Transaction, memory: Node) -> Iterator[tuple[Node, gates.Relation]]:
    """The closest in wording come first."""
    text = memory.text
    if len(text) > gates.LONGEST_COMPARED:
        return
    where = search.Filter(transaction.spaces, transaction.now, kinds=["memory"])
    stems = set(words.tokens(text))
    found = transaction.index.read(alike.by_words, stems - _STOP_STEMS or stems, where, _FETCHED)
    nearest = transaction.meaning.alike(text, where, _NEAREST)
    shares = {old_id: _share(stems, set(words.tokens(passage))) for old_id, passage in found.items()}
    ranked = sorted(shares, key=shares.__getitem__, reverse=True)
    embedded = 0
    for old_id in dict.fromkeys([*ranked[:_COMPARED], *nearest]):
        old = transaction.node(old_id)
        if not (old and old.is_live(transaction.now) and same_subject(old, memory)) or old.id in memory.replaces:
            continue
        closeness = nearest.get(old_id)
        if closeness is None and embedded < _EMBEDDED and shares[old_id] >= _WORTH_EMBEDDING:
            closeness, embedded = transaction.meaning.closeness(old.text, text), embedded + 1
        relation = gates.compare(old.text, text, closeness)
        if relation == "conflict" or (relation and not _recurs(old, memory)):
            yield old, relation


def _share(first: set[str], second: set[str]) -> float:
    return len(first & second) / (len(first | second) or 1)


def _recurs(old: Node, new: Node) -> bool:
    """A task that was closed can come up again, and so can an event on another day."""
    another_day = new.created_at is not None and abs(new.created_at - old.time) > times.DAY // 2
    return another_day or old.status.lower() in CLOSED_STATUSES


def _wording(old: Node, new: Node) -> str:
    return hashlib.blake2b(f"{old.text}\0{new.text}".encode(), digest_size=4).hexdigest()
