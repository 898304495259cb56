"""What a notebook gets: results that display and draw themselves, and an example to try things on."""

from graphkb.notebook import display, drawing  # noqa: F401 (they register with `results`)
