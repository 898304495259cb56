"""Memories that have a layer: storing, retrieving and consolidating them."""
