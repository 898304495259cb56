"""What two claims share, and what each says that the other does not."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from graphkb.gates import lexicon
from graphkb.gates.claims import Claim, Word

# How close a model must find two sentences, where their words leave the matter open.
PARAPHRASE = 0.8  # the closeness at which differently built sentences say the same
SYNONYM = 0.93  # and at which sentences that differ only in a word do
REVALUED = 0.68  # and at which differently built sentences do but for a number
ALTERNATIVES = 0.5  # and at which two ways of doing one thing are
UNRELATED = 0.6  # below this, shared words are a coincidence

_ROOT = 5  # letters that two forms of one word have in common


@dataclass(frozen=True)
class Difference:
    old: Claim
    new: Claim
    gone: tuple[Word, ...]  # only in the old
    come: tuple[Word, ...]  # only in the new
    opposed: bool  # one says the opposite of the other, by a negation or an antonym

    @classmethod
    def of(cls, old: Claim, new: Claim) -> "Difference":
        gone, come, opposed = _only_in(old, new), _only_in(new, old), old.negated != new.negated
        pairs = ((one, other) for one in gone for other in come if not (one.in_subject and other.in_subject))
        if pair := next((each for each in pairs if _are_opposites(*each)), None):
            gone, come = [word for word in gone if word != pair[0]], [word for word in come if word != pair[1]]
            opposed = not opposed
        return cls(old, new, tuple(gone), tuple(come), opposed)

    @cached_property
    def shared(self) -> list[Word]:
        return list({word.key: word for word in self.old.words if word not in self.gone}.values())

    @cached_property
    def weight(self) -> float:
        """How much they share. A light word counts for half."""
        return sum(0.5 if word.is_light else 1 for word in self.shared)

    @cached_property
    def lost(self) -> list[Word]:
        return _telling(self.gone)

    @cached_property
    def added(self) -> list[Word]:
        return _telling(self.come)

    @cached_property
    def shares_subject(self) -> bool:
        return any(word.in_subject and not word.is_light for word in self.shared)

    @cached_property
    def in_place(self) -> bool:
        """Whether words were only exchanged for others, in a sentence that is otherwise built the same."""
        return bool(self.gone and self.come) and _frame(self.old, self.gone) == _frame(self.new, self.come)

    @cached_property
    def changes_topic(self) -> bool:
        """Whether one is narrowed to another thing or case than the other, as staging is to production."""
        gone, come = ({word.key for word in side if not word.is_aside} for side in (self.lost, self.added))
        if any(gone & group and come & group for group in lexicon.COUNTERPARTS):
            return True
        return not lexicon.QUALIFIERS.isdisjoint(gone | come)


def _telling(some: Iterable[Word]) -> list[Word]:
    return list({word.key: word for word in some if not (word.is_light or word.is_rejected)}.values())


def _only_in(this: Claim, other: Claim) -> list[Word]:
    spellings = {word.spelling for word in other.words}
    compounds = {first.spelling + second.spelling for first, second in pairwise(other.words)}
    split = {word for pair in pairwise(this.words) if pair[0].spelling + pair[1].spelling in spellings for word in pair}
    return [
        word
        for word in this.words
        if word.key not in other.keys
        and word.spelling not in compounds
        and word not in split
        and not any(_share_root(word, each) for each in other.words if each.key[0] == word.key[0])
    ]


def _share_root(one: Word, other: Word) -> bool:
    if one.is_name or other.is_name or one.quantity or other.quantity:
        return False
    short, long = sorted((one.key, other.key), key=len)
    return len(short) >= _ROOT and long.startswith(short) and not _are_opposites(one, other)


def _are_opposites(one: Word, other: Word) -> bool:
    short, long = sorted((one.spelling, other.spelling), key=len)
    if len(short) > 3 and long.endswith(short) and long.removesuffix(short) in lexicon.NEGATING_PREFIXES:
        return True
    return frozenset((one.key, other.key)) in lexicon.OPPOSITES


def _frame(claim: Claim, own: tuple[Word, ...]) -> list[tuple[str, str]]:
    """List the shared words in order, each with its preposition, and one gap for each run of other words."""
    frame: list[tuple[str, str]] = []
    for word in claim.words:
        link = "" if word.after in lexicon.COPULAS else word.after
        slot = ("" if word in own else word.key[:_ROOT], link)
        if slot[0] or frame[-1:] != [slot]:
            frame.append(slot)
    return frame


def is_exact(word: Word) -> bool:
    """Tell whether a word is one that no paraphrase would add, drop or exchange."""
    return word.is_name or bool(word.quantity) or word.key in lexicon.QUALIFIERS
