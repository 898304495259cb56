"""Pure functions, values in and values out: words, ranking, gates and budgets."""
