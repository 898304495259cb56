"""The journal, which is the only truth: in the store's folder, or in a team's PostgreSQL."""
