"""A user's own Cypher: the guard, and the process that runs it on what the caller may see."""
