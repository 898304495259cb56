"""`graphkb dashboard`."""

import signal
import sys
import threading
import webbrowser
from contextlib import closing, suppress

import click

from graphkb import config
from graphkb.cli.settings import Settings, pass_settings, setting_options
from graphkb.dashboard.host import Dashboard
from graphkb.files import shortcut
from graphkb.operations.workspace import Workspace
from graphkb.server import tokens


@click.command(short_help="Browse, edit and undo in a web page.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="[default: DASHBOARD_PORT, else a free one]")
@click.option("--no-browser", is_flag=True, help="Only print the URL.")
@setting_options
@pass_settings
def dashboard(settings: Settings, port: int | None, no_browser: bool) -> None:
    """Open a web page on this machine to browse, search, edit and undo, and print its URL. Ctrl-C stops it."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    workspace = Workspace.open(settings.store, config.caller(settings.project, settings.agent))
    with (
        closing(workspace.store),
        closing(Dashboard(lambda: workspace, settings.store)) as board,
        suppress(KeyboardInterrupt),
    ):
        links = board.start(port)
        file = shortcut.write(workspace.store.cache.folder("pictures"), links.for_this_run).as_uri()
        click.echo(file if tokens.is_read_by_others(sys.stdout) else links.for_the_user)
        if links.kept:
            click.echo(f"Its token is kept in {links.kept.file}", err=True)
        if not no_browser and _has_desktop():  # on a thread, since some browsers return only when they are closed
            threading.Thread(target=webbrowser.open, args=(file,), daemon=True).start()
        board.wait()


def _has_desktop() -> bool:
    """Tell whether a person ran the command where a window can open. A text browser would take over the terminal."""
    has_windows = sys.platform in ("darwin", "win32") or config.setting("DISPLAY") or config.setting("WAYLAND_DISPLAY")
    return bool(config.setting("BROWSER") or (has_windows and sys.stdout.isatty()))
