"""What lint looks for and mends, one kind of finding in each file."""
