"""The tools of mcp-kb-server."""

import logging

from graphkb import config
from graphkb.compat.kb_server import wire
from graphkb.compat.kb_server.tools import dashboard, documents, memory, sources, summaries, wiki
from graphkb.profile import OldData, Profile

_LEVELS = {"debug": logging.DEBUG, "info": logging.INFO, "warn": logging.WARNING, "error": logging.ERROR}


def _old_data() -> OldData | None:
    if not (chosen := config.setting("DATA_DIR")):
        return None
    folder = config.user_path(chosen)
    # The store goes inside that folder, which may be the only one that a container keeps.
    return OldData(folder, "DATA_DIR", home=folder / "kb")


def _start() -> None:
    logging.getLogger("graphkb").setLevel(_LEVELS.get((config.setting("LOG_LEVEL") or "").lower(), logging.INFO))
    for variable in wire.LIMITS:
        wire.limit(variable)  # warns of a bad value at once


PROFILE = Profile(
    tools=[wire.dotted(tool) for part in (memory, documents, sources, wiki, summaries) for tool in part.tools],
    failure=wire.failure,
    old_data=_old_data,
    framed_input=True,
    start=_start,
    dashboard_tools=dashboard.tools,
)
