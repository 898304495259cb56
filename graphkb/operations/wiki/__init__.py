"""Memories, documents and sources for clients that address them by ids of their own, and list rather than rank."""
