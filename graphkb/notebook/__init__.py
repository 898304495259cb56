"""What a result can do in a notebook: display itself, become a data frame and be drawn."""
