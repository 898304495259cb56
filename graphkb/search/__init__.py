"""Finding nodes: by a name, or by ranking them for a query."""
