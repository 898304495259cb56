"""Makes the vectors of what a command or a Python call has written in bulk.

A server leaves that to its background thread, but these may exit at once, and a search by meaning would then miss it.
"""

from graphkb.operations.ingest import Ingested
from graphkb.operations.lint import Findings
from graphkb.operations.results import R
from graphkb.operations.workspace import Workspace


def with_vectors(workspace: Workspace, result: R) -> R:
    """Return the result once every passage has its vector, or the model has proved unavailable."""
    workspace.store.meaning.finish(workspace.progress)
    return result


def if_files_were_read(workspace: Workspace, result: R) -> R:
    """Do the same for any operation's result, if it read files. A single write is left to the next search."""
    if isinstance(result, Ingested) or (isinstance(result, Findings) and result.fixed.get("changed_files")):
        with_vectors(workspace, result)
    return result
