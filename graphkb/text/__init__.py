"""Pure functions on text, which the index, the search and the gates share: words, passages, dates and budgets."""
