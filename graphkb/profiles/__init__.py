"""Sets of MCP tools over the one graph. A profile renames arguments, calls the library and reshapes the answer."""
