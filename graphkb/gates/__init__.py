"""The write gates: whether a text is chatter, and how a new memory stands to an old one."""

from graphkb.gates.chatter import refusal
from graphkb.gates.notation import contrast
from graphkb.gates.relations import LONGEST_COMPARED, Relation, compare, same, substance

__all__ = ["LONGEST_COMPARED", "Relation", "compare", "contrast", "refusal", "same", "substance"]
