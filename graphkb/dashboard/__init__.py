"""The web dashboard: a page, and the JSON routes that it and other programs call."""
