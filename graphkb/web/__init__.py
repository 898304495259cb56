"""What the dashboard's own routes and those of a replaced server are both made of."""
