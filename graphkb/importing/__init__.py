"""Bringing a whole store in. Ids follow from the content, so a second run adds nothing and undoes nothing."""
