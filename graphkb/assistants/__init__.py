"""Connecting assistants to the store: what `graphkb init` finds and writes."""
