"""How a new memory stands to those already stored. Every door that screens its writes asks here."""

from dataclasses import dataclass, field, replace

from graphkb.model import keys, times
from graphkb.model.access import GLOBAL
from graphkb.model.rows import CLOSED_STATUSES, Node
from graphkb.rules import gates
from graphkb.store import alike, search
from graphkb.store.transaction import Transaction

_COMPARED = 20
_SHOWN = 3


@dataclass
class Verdict:
    refusal: str = ""  # why the text is chatter
    repeat: Node | None = None  # a memory that surely says the same
    conflicts: list[Node] = field(default_factory=list)
    similar: list[Node] = field(default_factory=list)

    def noted(self, memory: Node) -> Node:
        """The memory as it is to be stored, so that lint can list what is still open."""
        return replace(memory, lookalikes=tuple(each.id for each in self.conflicts + self.similar))


def examine(transaction: Transaction, memory: Node) -> Verdict:
    if repeat := _exact_repeat(transaction, memory):
        return Verdict(repeat=repeat)
    return lookalikes(transaction, memory)


def same_subject(first: Node, second: Node) -> bool:
    """The same words about different entities are different facts."""
    return not (first.about and second.about and set(first.about).isdisjoint(second.about))


def lookalikes(transaction: Transaction, memory: Node) -> Verdict:
    """The live memories that this one contradicts, and those that it nearly repeats."""
    verdict = Verdict()
    if len(memory.text) <= gates.LONGEST_COMPARED:
        where = search.Filter(transaction.spaces, transaction.now, kinds=["memory"])
        for old_id, passage in transaction.index.read(
            alike.by_words, gates.claim(memory.text).subject, where, _COMPARED
        ):
            relation = gates.compare(passage, memory.text)
            found = verdict.conflicts if relation == "conflict" else verdict.similar
            old = transaction.node(old_id) if relation and len(found) < _SHOWN else None
            if not (old and old.text == passage and old.is_live(transaction.now) and same_subject(old, memory)):
                continue
            if relation != "same" or not _recurs(old, memory):
                found.append(old)
    return verdict


def _recurs(old: Node, new: Node) -> bool:
    """A task that was closed can come up again, and so can an event on another day."""
    another_day = new.created_at is not None and abs(new.created_at - old.time) > times.DAY // 2
    return another_day or old.status.lower() in CLOSED_STATUSES


def _exact_repeat(transaction: Transaction, memory: Node) -> Node | None:
    # Only among the owner's rows: another owner's copy would leave this one's assistants without the fact.
    spaces = [memory.space.key, memory.space._replace(project=GLOBAL).key]
    found = (transaction.node(each.id) for each in transaction.find(keys.by_text(memory.text), spaces=spaces))
    return next((old for old in found if old and same_subject(old, memory) and not _recurs(old, memory)), None)
