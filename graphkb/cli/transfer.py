"""`graphkb import` and `graphkb export`."""

import click

from graphkb import config
from graphkb.cli.settings import Settings, json_option, pass_settings, setting_options
from graphkb.operations.entity_graph import exporting, importing


@click.command("import", short_help="Import another memory server's data.")
@click.argument("path")
@click.option(
    "--tags/--no-tags",
    default=None,
    help="Whether observations such as authored_by:x name owners.  [default: by the content]",
)
@setting_options
@json_option
@pass_settings
def import_store(settings: Settings, path: str, tags: bool | None) -> None:
    """Import the data of the reference memory server, Simple Memory Server or j5ed-knowledge-graph.

    The format is found from the content. The file is not changed, and repeating the import adds nothing. The data goes
    to the project global unless you name one.
    """
    settings.project = config.named_project(settings.project)
    settings.agent = settings.agent or config.setting("GRAPHKB_AGENT") or config.setting("DEFAULT_AGENT_ID")
    settings.run(lambda workspace: importing.import_store(workspace, path, tags=tags))


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--format", required=True, type=click.Choice(["obsidian"]), expose_value=False)
@click.option("--style", default="markdown", show_default=True, type=click.Choice(exporting.STYLES))
@click.option("--index/--no-index", default=True, show_default=True, help="Also write the index notes.")
@setting_options
@json_option
@pass_settings
def export(settings: Settings, folder: str, style: str, index: bool) -> None:
    """Write the entities and their relations into an Obsidian vault."""
    settings.run(lambda workspace: exporting.to_obsidian(workspace, folder, style, index=index))
