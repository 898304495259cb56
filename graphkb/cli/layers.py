"""`graphkb consolidate` and `graphkb statusline`."""

from collections.abc import Iterator
from typing import get_args

import click

from graphkb import config
from graphkb.cli import render
from graphkb.cli.settings import Settings, with_settings
from graphkb.knowledge_base import KnowledgeBase
from graphkb.layers import consolidate as consolidating
from graphkb.layers import summary
from graphkb.layers.model import Scope

_SHOWN = 10


@click.command(short_help="Promote, prune and compact the memories that have a layer.")
@click.option("--scope", type=click.Choice(get_args(Scope)), help="[default: project; with --undo, all]")
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--undo", is_flag=True, help="Take back the last run that changed something.")
@with_settings
def consolidate(settings: Settings, scope: Scope | None, dry_run: bool, undo: bool) -> None:
    """Promote important working memories, prune stale ones and shorten old episodes.

    Only memories that have a layer are touched, and every change can be undone.
    """
    settings.run(lambda kb: _layered(kb, settings).consolidate(scope, dry_run=dry_run, undo=undo))


@click.command(short_help="Print one line on the memories that have a layer.")
@with_settings
def statusline(settings: Settings) -> None:
    """Print one line for a client's status bar: how many memories have a layer, and what it cost to learn them.

    It prints nothing if there are none.
    """
    settings.run(lambda kb: _layered(kb, settings).statusline())


def _layered(kb: KnowledgeBase, settings: Settings) -> KnowledgeBase:
    return kb if settings.project or config.setting("GRAPHKB_PROJECT") else kb.in_folder_project()


@render.lines.register
def _consolidated(result: consolidating.Consolidated) -> Iterator[str]:
    if result.undone and not result.details:
        return  # its notes say why
    counts = f"pruned {result.pruned:,}, promoted {result.promoted:,}, compacted {result.compacted:,}"
    if result.undone:
        doing = "Dry run: would undo" if result.dry_run else "Undid"
    else:
        doing = "Dry run: would consolidate" if result.dry_run else "Consolidated"
    yield render.Heading(f"{doing} {' and '.join(result.projects)}: {counts}")
    for each in result.details[:_SHOWN]:
        yield f"  {each.action:11}{each.id}  {each.title}  ({f'to {each.to}' if each.to else each.reason})"
    if len(result.details) > _SHOWN:
        yield render.Aside(f"  {len(result.details) - _SHOWN:,} more; --json lists them all.")
    if result.details and not (result.dry_run or result.undone):
        yield render.Aside("To take it back, repeat the command with --undo.")


@render.lines.register
def _tally(result: summary.Tally) -> Iterator[str]:
    if result.memories:
        cost = f", {result.acquisition_tokens:,} tokens to learn" if result.acquisition_tokens else ""
        yield f"graphkb: {result.memories:,} {'memory' if result.memories == 1 else 'memories'}{cost}"
