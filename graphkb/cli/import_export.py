"""`graphkb import` and `graphkb export`."""

import click

from graphkb import config
from graphkb.cli.settings import Settings, with_settings
from graphkb.transfer import export as exports
from graphkb.transfer import obsidian
from graphkb.transfer.obsidian import Style


@click.command("import", short_help="Import a jsonl export, or another memory server's data.")
@click.argument("path")
@click.option(
    "--tags/--no-tags",
    default=None,
    help="Whether observations such as authored_by:x name owners.  [default: by the content]",
)
@with_settings
def import_store(settings: Settings, path: str, tags: bool | None) -> None:
    """Import graphkb's jsonl export, or the data of a memory server that graphkb replaces.

    The format is found from the content. The file is not changed, and repeating the import adds nothing. Data that has
    no projects goes to the project global, unless you name one.
    """
    settings.project = config.named_project(settings.project)
    settings.agent = settings.agent or config.setting("GRAPHKB_AGENT") or config.setting("DEFAULT_AGENT_ID")
    settings.run(lambda kb: kb.import_store(path, tags=tags))


@click.command(short_help="Write the graph into a folder.")
@click.argument("folder", metavar="DIR")
@click.option("--format", default="markdown", show_default=True, type=click.Choice([*exports.FORMATS, "obsidian"]))
@click.option(
    "--style", default="markdown", show_default=True, type=click.Choice(obsidian.STYLES), help="For obsidian."
)
@click.option("--index/--no-index", default=True, show_default=True, help="For obsidian: also write the index notes.")
@with_settings
def export(settings: Settings, folder: str, format: str, style: Style, index: bool) -> None:
    """Write the graph into a folder.

    markdown is a wiki of this project and global, and graphml is the same graph for Gephi. jsonl is the whole store
    with its history, which import restores. obsidian has only the entities, as notes, Dataview notes or a canvas.
    hyperkb has the topics, as files that you can edit and import again.
    """
    if format == "obsidian":
        settings.run(lambda kb: kb.export_obsidian(folder, style, index=index))
    else:
        settings.run(lambda kb: kb.export(folder, format))
