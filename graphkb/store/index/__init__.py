"""The search index, which answers searches by words and lookups by key."""
