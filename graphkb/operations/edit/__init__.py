"""The only code that creates, replaces, links, forgets or undoes. Each function is a step of a transaction."""
