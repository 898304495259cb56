"""What every file of a store rests on: locks, SQLite, the cache folder and child processes."""
