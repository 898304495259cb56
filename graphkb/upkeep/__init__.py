"""Looking after a whole store: its status, its health, and erasing a secret from it."""
