"""`graphkb dashboard`."""

import signal
from contextlib import closing, suppress
from dataclasses import replace

import click

from graphkb.cli.settings import Settings, pass_settings, setting_options
from graphkb.serve.dashboard.host import Dashboard


@click.command(short_help="Browse, edit and undo in a web page.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="[default: DASHBOARD_PORT, else a free one]")
@setting_options
@pass_settings
def dashboard(settings: Settings, port: int | None) -> None:
    """Serve a web page on this machine to browse, search, edit and undo, and print its URL. Ctrl-C stops it."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        settings.opened() as (workspace, _),
        closing(Dashboard(lambda: replace(workspace, progress=None))) as board,
        suppress(KeyboardInterrupt),
    ):
        click.echo(f"{board.start(port)}/")
        board.wait()
