"""The tools of MemoryKit."""

import os

from graphkb import config
from graphkb.compat.memorykit import wire
from graphkb.compat.memorykit.tools import tools
from graphkb.layers import folders
from graphkb.profile import OldData, Profile

INSTRUCTIONS = (
    "Call retrieve_context before starting a task. Afterwards call store_memory for each decision, rule, fix or fact "
    "worth keeping, with its reason. If that is refused as a repeat or warns of a conflict, use update_memory or "
    "forget_memory on the entry that the reply names."
)


def _start() -> None:
    if config.switch("MEMORYKIT_SKIP_EMBEDDINGS"):
        os.environ["GRAPHKB_EMBEDDINGS"] = "off"


PROFILE = Profile(
    tools=tools,
    failure=wire.failure,
    instructions=INSTRUCTIONS,
    has_projects=False,  # so a tool is given `global` unless a project was set, and then detects one in its own way
    old_data=lambda: OldData(folders.home()),
    start=_start,
    uses_model=True,
)
