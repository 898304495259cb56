"""The graph that answers traversals: snapshots, working copies and the named queries."""
