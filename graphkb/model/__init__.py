"""The vocabulary that every layer shares: rows, ids, times, access and limits."""
