"""The graph as entities with observations, and relations between them, addressed by exact name."""
