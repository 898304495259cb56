"""The log in a bucket that machines share, and how far this store has followed it."""
