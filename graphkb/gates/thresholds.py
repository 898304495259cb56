"""How close a model must find two sentences, where their words leave the matter open."""

PARAPHRASE = 0.8  # the closeness at which differently built sentences say the same
SYNONYM = 0.93  # and at which sentences that differ only in a word do
RIVALS = 0.75  # and at which two things that are used in the same way are alternatives
REVALUED = 0.68  # and at which differently built sentences do but for a number
ALTERNATIVES = 0.5  # and at which two ways of doing one thing are
UNRELATED = 0.6  # below this, shared words are a coincidence
