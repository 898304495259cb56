"""What goes into a picture: the choice of nodes, what is said of them, and the caption."""
