"""A folder for each replaced server: its tools, routes, settings and importer. Nothing else in graphkb needs them."""
