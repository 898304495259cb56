"""The journal, and the graph and search index that are derived from it."""
