"""Serves the operations as MCP tools."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import anyio
import anyio.from_thread
import anyio.to_thread
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from graphkb.errors import Error, InvalidArgument, quote
from graphkb.operations.catalogue import OPERATIONS
from graphkb.operations.declare import Operation
from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace
from graphkb.store.index import Progress
from graphkb.version import __version__

INSTRUCTIONS = (
    "graphkb is the user's long-term memory, shared by all their assistants. Call overview when work starts, and "
    "recall before answering anything that may have come up before. Call remember for facts, decisions and preferences "
    "worth keeping: one self-contained statement each, naming its subjects in about. When a fact changes, pass the old "
    "id in replaces. Nothing is ever lost: forget and update can be undone."
)

_PROGRESS_SECONDS = 0.25

log = logging.getLogger("graphkb")


class LazyWorkspace:
    """Opens the store on first use. If it cannot be opened, each call says why, where the assistant will see it."""

    def __init__(self, opener: Callable[[], Workspace]) -> None:
        self._opener = opener
        self._lock = threading.Lock()
        self._workspace: Workspace | None = None

    def get(self) -> Workspace:
        with self._lock:
            self._workspace = self._workspace or self._opener()
            return self._workspace

    def warm_up(self) -> None:
        try:
            self.get().read().ask("node", "Entity", id="")
        except (Error, OSError) as error:
            log.warning("%s", error)

    def close(self) -> None:
        with self._lock:
            if self._workspace:
                self._workspace.store.close()


def build(workspace: LazyWorkspace) -> Server[Any]:
    operations = {operation.name: operation for operation in OPERATIONS}

    async def list_tools(
        _: ServerRequestContext[Any], __: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_tool(operation) for operation in OPERATIONS])

    async def call_tool(context: ServerRequestContext[Any], call: types.CallToolRequestParams) -> types.CallToolResult:
        def work() -> str:
            if call.name not in operations:
                raise InvalidArgument(f"There is no tool {quote(call.name)}. The tools are {', '.join(operations)}.")
            reporting = replace(workspace.get(), progress=_progress(context))
            return operations[call.name].run(reporting, call.arguments or {}).to_json()

        try:
            # A cancelled call runs to its end on the thread, so a write is never cut short.
            return _text(await anyio.to_thread.run_sync(work))
        except Error as error:
            return _text(str(error), is_error=True)
        except Exception as error:
            log.exception("%s failed", call.name)
            return _text(
                f"{call.name} failed unexpectedly: {error!r}. Run graphkb doctor, and report this.", is_error=True
            )

    return Server(
        "graphkb",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve_stdio(workspace: LazyWorkspace) -> None:
    server = build(workspace)

    async def run() -> None:
        async with stdio_server() as (reader, writer), anyio.create_task_group() as tasks:
            tasks.start_soon(anyio.to_thread.run_sync, workspace.warm_up)
            await server.run(reader, writer, server.create_initialization_options())

    try:
        anyio.run(run)
    finally:
        workspace.close()


def _tool(operation: Operation[..., Result]) -> types.Tool:
    reads = operation.effect == "reads"
    hints = types.ToolAnnotations(
        read_only_hint=reads, destructive_hint=None if reads else operation.effect == "changes", open_world_hint=False
    )
    return types.Tool(
        name=operation.name, description=operation.description, input_schema=operation.schema, annotations=hints
    )


def _text(text: str, *, is_error: bool = False) -> types.CallToolResult:
    """Text alone: given structured content as well, some clients show the model both, and some only that."""
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_error)


def _progress(context: ServerRequestContext[Any]) -> Progress:
    last = time.monotonic()

    def report(doing: str, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last >= _PROGRESS_SECONDS:
            last = time.monotonic()
            with suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):  # the client has gone
                anyio.from_thread.run(context.session.report_progress, done, total, doing)

    return report
