"""The write gates: whether a text is chatter, and how a new memory stands to an old one."""

from graphkb.rules.gates.chatter import refusal
from graphkb.rules.gates.relations import LONGEST_COMPARED, Relation, compare, substance
from graphkb.rules.gates.wording import same

__all__ = ["LONGEST_COMPARED", "Relation", "compare", "refusal", "same", "substance"]
