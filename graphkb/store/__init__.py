"""The journal, and the graph and search index that are derived from it.

Begin with `store.py`. Its `read` gives a `View`, and its `write` a `Transaction`; the rest of graphkb uses little else.
"""
