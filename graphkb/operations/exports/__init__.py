"""Taking the graph out, as files."""
