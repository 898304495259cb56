"""What can be done with a store, one subject per file."""
