"""Topics and their entries: a journal by subject, with tasks, views, briefings and context cut to a budget."""
