"""Search by meaning: the model, the vectors that it makes, and the nearest of them. `meaning.py` is the way in."""
