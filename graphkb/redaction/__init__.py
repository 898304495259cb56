"""Pure rules for secrets: finding credentials, taking a text out of rows, and knowing it again."""
