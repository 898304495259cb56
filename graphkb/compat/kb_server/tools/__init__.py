"""The tools, a file for each prefix of their names."""
