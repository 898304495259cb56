"""The write gates: whether a text is chatter, and how a new memory stands to an old one."""

from graphkb.rules.gates.chatter import refusal
from graphkb.rules.gates.notation import contrast
from graphkb.rules.gates.relations import LONGEST_COMPARED, Relation, compare, same, substance

__all__ = ["LONGEST_COMPARED", "Relation", "compare", "contrast", "refusal", "same", "substance"]
