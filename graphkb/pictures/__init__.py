"""Pictures of the graph: which nodes they show, where those go, and the page that draws them."""
