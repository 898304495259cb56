"""The names of known things in prose."""
