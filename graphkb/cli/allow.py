"""`graphkb allow`."""

from collections.abc import Iterator

import click

from graphkb.cli import render
from graphkb.cli.settings import Settings, with_settings
from graphkb.errors import InvalidArgument
from graphkb.operations.paths import allowed


@click.command(short_help="Let assistants use a folder, or list those that they may.")
@click.argument("folder", metavar="[DIR]", required=False)
@click.option("--drop", is_flag=True, help="Take the folder off the list.")
@with_settings
def allow(settings: Settings, folder: str | None, drop: bool) -> None:
    """Let assistants' tools read and write in a folder outside the project. Without DIR, list such folders.

    It holds for every server of this store, from its next call on.
    """
    if folder is not None:
        change = allowed.drop if drop else allowed.allow
        settings.run(lambda workspace: change(workspace.store.path, folder))
    elif drop:
        raise InvalidArgument("Give the folder to drop. To see the list, run graphkb allow.")
    else:
        settings.run(lambda workspace: allowed.listed(workspace.store.path))


@render.lines.register
def _listed(result: allowed.Allowed) -> Iterator[str]:
    if not result.folders:
        yield "No folder is allowed but the project and the client's roots. To add one: graphkb allow DIR"
    for folder, how in result.folders.items():
        yield f"{how:10}{folder}"
