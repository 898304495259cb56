"""graphkb's own twelve tools."""

from graphkb.operations.catalogue import OPERATIONS
from graphkb.operations.declare import Operation
from graphkb.operations.results import Result
from graphkb.profiles.profile import Profile, Reply, Tool

INSTRUCTIONS = (
    "graphkb is the user's long-term memory, shared by all their assistants. Call overview when work starts, and "
    "recall before answering anything that may have come up before. Call remember for facts, decisions and preferences "
    "worth keeping: one self-contained statement each, naming its subjects in about. When a fact changes, pass the old "
    "id in replaces. Nothing is ever lost: forget and update can be undone."
)


def _tool(operation: Operation[..., Result]) -> Tool:
    # Text alone: given structured content as well, some clients show the model both, and some only that.
    return Tool(
        operation,
        operation.effect,
        lambda workspace, arguments: Reply(operation.run(workspace, arguments).to_json()),
        slow=operation.name in ("ingest", "lint", "cypher", "visualize"),
    )


PROFILE = Profile(tools=[_tool(operation) for operation in OPERATIONS], instructions=INSTRUCTIONS, uses_model=True)
