"""What texts name. It is inferred from their words each time, and never stored in the journal."""
