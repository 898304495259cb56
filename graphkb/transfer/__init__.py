"""Taking the graph out as files, backing it up, and bringing rows in by batches."""
