"""`graphkb purge`."""

import sys
from collections.abc import Iterator

import click

from graphkb.cli import render, secret_prompt, terminal
from graphkb.cli.settings import Settings, with_settings
from graphkb.errors import InvalidArgument
from graphkb.text.phrasing import counted, listing
from graphkb.upkeep import purge as purging


@click.command(short_help="Erase a secret, from history too.")
@click.argument("ids", nargs=-1)
@click.option(
    "--text",
    is_flag=False,
    flag_value="-",
    metavar="[TEXT]",
    help="Cut this out of every row. Without a value it is asked for unseen, or read from standard input.",
)
@click.option("--credentials", is_flag=True, help="Cut out every stored key and password that lint finds.")
@click.option("--dry-run", is_flag=True, help="Only show what would be done.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")
@with_settings
def purge(
    settings: Settings, ids: tuple[str, ...], text: str | None, credentials: bool, dry_run: bool, yes: bool
) -> None:
    """Erase a secret from the store, its history, its caches, the bucket and synced machines. It cannot be undone.

    IDS are emptied in every version. With --text, the rest of each row stays.
    """
    if text == "-":
        text = secret_prompt.ask("Text") if sys.stdin.isatty() else terminal.piped("the secret as text")
    if not (dry_run or yes):
        if not sys.stdin.isatty():
            raise InvalidArgument("purge cannot be undone, and there is no terminal to ask in. Add --yes or --dry-run.")
        settings.run(lambda kb: kb.purge(ids, text, credentials=credentials, dry_run=True))
        if not click.confirm("Erase it for good?", err=True):
            raise InvalidArgument("Nothing was purged.")
    settings.run(lambda kb: kb.purge(ids, text, credentials=credentials, dry_run=dry_run))


@render.lines.register
def _purged(result: purging.Purged) -> Iterator[str]:
    amount = f"{counted(result.versions, 'version')} of {counted(result.rows, 'row')}"
    if result.reasons:
        amount += f" and {counted(result.reasons, 'reason')}"
    if result.ids:
        amount += f": {listing(result.ids, 20)}"
    if result.rows or result.reasons:
        yield f"{'Would purge' if result.dry_run else 'Purged'} {amount}"
    else:
        yield "This store does not hold it"
    if result.bucket:
        yield f"The bucket is {result.bucket}"
    yield render.Heading("Out of reach, so change the secret too:")
    yield from (f"  {each}" for each in result.unreached)
