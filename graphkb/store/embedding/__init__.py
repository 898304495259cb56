"""Search by meaning: a small local model, the vectors that it makes, and finding the nearest."""
