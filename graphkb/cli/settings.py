"""The options that every command takes, before or after its name."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import click

from graphkb.cli.terminal import ProgressBars

if TYPE_CHECKING:  # `graphkb --version` loads this module, and should not load the library
    from graphkb.knowledge_base import KnowledgeBase
    from graphkb.operations.results import Result

R = TypeVar("R", bound="Result")
F = TypeVar("F", bound=Callable[..., Any])

_HELP = {
    "store": "The store's folder.  [default: GRAPHKB_STORE, else your user data folder]",
    "project": "[default: GRAPHKB_PROJECT, else the git repository, else global]",
    "agent": "Act as this agent, and see only its rows.  [default: GRAPHKB_AGENT]",
}


@dataclass
class Settings:
    store: str | None = None
    project: str | None = None
    agent: str | None = None
    json: bool = False
    bars: ProgressBars = field(default_factory=ProgressBars)

    def run(self, work: Callable[["KnowledgeBase"], R]) -> R:
        """Open the store, do the work and print its result."""
        with self.opened() as kb:
            self.show(result := work(kb))
        return result

    @contextmanager
    def opened(self) -> Iterator["KnowledgeBase"]:
        from graphkb import knowledge_base

        self.bars = ProgressBars()  # whose quiet time starts now
        with (
            knowledge_base.open(self.store, self.project, agent=self.agent, progress=self.bars) as kb,
            closing(self.bars),
        ):
            yield kb

    def show(self, result: "Result") -> None:
        from graphkb.cli import render

        self.bars.close()
        render.show(result, as_json=self.json)


pass_settings = click.make_pass_decorator(Settings, ensure=True)


def setting_options(command: F) -> F:
    for name, text in reversed(_HELP.items()):
        metavar = "DIR" if name == "store" else "NAME"
        command = click.option(f"--{name}", metavar=metavar, help=text, expose_value=False, callback=_keep)(command)
    return command


def json_option(command: F) -> F:
    return click.option("--json", is_flag=True, help="Print the result as JSON.", expose_value=False, callback=_keep)(
        command
    )


def with_settings(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command the usual options and `--json`, and pass it the settings."""
    return setting_options(json_option(pass_settings(command)))


def _keep(context: click.Context, option: click.Parameter, value: str | bool | None) -> None:
    context.obj = context.find_root().ensure_object(Settings)
    if value:
        setattr(context.obj, str(option.name), value)
