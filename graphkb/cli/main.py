"""The `graphkb` command."""

import logging
import sys
from typing import NoReturn

import click

from graphkb import config
from graphkb.cli import (
    allow,
    backup,
    dashboard,
    demo,
    hook,
    import_export,
    init,
    layers,
    preferences,
    purge,
    render,
    serve,
    sync,
    terminal,
)
from graphkb.cli.commands import command_for
from graphkb.cli.settings import Settings, json_option, pass_settings, setting_options
from graphkb.errors import Error, InvalidArgument
from graphkb.operations.catalogue import OPERATIONS
from graphkb.upkeep import maintenance
from graphkb.version import __version__


class InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """An operation also answers to its tool's name."""
        return super().get_command(ctx, cmd_name.replace("_", "-"))


@click.group(cls=InOrder, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="graphkb")
@setting_options
@json_option
def cli() -> None:
    """One memory for all of your AI assistants, kept as a graph that you can search, query and see."""


for _operation in OPERATIONS:
    cli.add_command(command_for(_operation))


cli.add_command(init.init)
cli.add_command(serve.serve)
cli.add_command(allow.allow)
cli.add_command(dashboard.dashboard)
cli.add_command(hook.hook)
cli.add_command(import_export.import_store)
cli.add_command(import_export.export)
cli.add_command(sync.sync)
cli.add_command(purge.purge)
cli.add_command(backup.backup)
cli.add_command(backup.restore)
cli.add_command(backup.migrate)
cli.add_command(demo.demo)
cli.add_command(preferences.configure)
cli.add_command(layers.consolidate)
cli.add_command(layers.statusline)


@cli.command()
@setting_options
@json_option
@pass_settings
def status(settings: Settings) -> None:
    """Show where the store is and what it holds."""
    settings.run(maintenance.status)


@cli.command(short_help="Check every part of the store.")
@click.option("--salvage", metavar="DIR", help="Make a new store there of what a damaged journal still holds.")
@click.option("--reset-clock", is_flag=True, help="Set the store's time back to this machine's clock.")
@setting_options
@json_option
@pass_settings
def doctor(settings: Settings, salvage: str | None, reset_clock: bool) -> None:
    """Check every part of the store, and say how to mend what is wrong. Exits with 1 if anything is."""
    if salvage:
        render.show(maintenance.salvage(settings.store, salvage), as_json=settings.json)
        return
    caller = config.caller(settings.project, settings.agent)
    health = maintenance.doctor(settings.store, caller, reset_clock=reset_clock)
    render.show(health, as_json=settings.json)
    if not health.ok:
        sys.exit(1)


@cli.command()
@setting_options
@json_option
@pass_settings
def reindex(settings: Settings) -> None:
    """Build the search index and the graph again from the journal."""
    settings.run(maintenance.reindex)


def main() -> None:
    terminal.use_unicode()
    logging.basicConfig(format="graphkb: %(message)s")
    try:
        cli.main([terminal.argument(each) for each in sys.argv[1:]], "graphkb", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.NoSuchOption as error:
        _fail(f"{error.format_message()} If it is meant as text, put -- before it.", 2)
    except click.UsageError as error:
        _fail(f"{error.format_message()} See: {error.ctx.command_path if error.ctx else 'graphkb'} --help", 2)
    except (Error, OSError) as error:
        _fail(str(error), 2 if isinstance(error, InvalidArgument) else 1)
    except click.Abort:
        _fail("Interrupted. Every finished write is kept.", 130)


def _fail(message: str, code: int) -> NoReturn:
    click.echo(f"error: {terminal.printable(' '.join(message.split()))}", err=True)
    sys.exit(code)
