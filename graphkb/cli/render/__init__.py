"""Results as a person reads them."""

import json

import click

from graphkb.cli import terminal
from graphkb.cli.render import operations, stores  # noqa: F401 (they register their forms)
from graphkb.cli.render.layout import Aside, Heading, lines
from graphkb.operations.results import Result

__all__ = ["Aside", "Heading", "lines", "show"]


def show(result: Result, *, as_json: bool = False) -> None:
    if as_json:
        # Escaped JSON reads the same in every encoding.
        text = result.to_json()
        click.echo(text if terminal.is_natively_unicode() else json.dumps(json.loads(text), separators=(",", ":")))
        return
    fields = vars(result)
    notes = [*fields.get("notes", ()), fields.get("note", "")]
    for line in (*lines(result), *map(Aside, filter(None, notes))):
        click.secho(
            terminal.printable(line), bold=isinstance(line, Heading) or None, dim=isinstance(line, Aside) or None
        )
