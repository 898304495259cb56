"""One memory for all of your AI assistants, kept as a graph.

>>> import graphkb
>>> with graphkb.open() as kb:
...     kb.remember("Standup is at 09:30", about=["Team"])
...     kb.recall("when is standup?")
"""

from typing import TYPE_CHECKING, Any

from graphkb.errors import Ambiguous, Error, Forbidden, InvalidArgument, NewerStore, NotFound, QueryError, StorageError
from graphkb.version import __version__

if TYPE_CHECKING:
    from graphkb.knowledge_base import KnowledgeBase, PastGraph, example, open

__all__ = [
    "Ambiguous",
    "Error",
    "Forbidden",
    "InvalidArgument",
    "KnowledgeBase",
    "NewerStore",
    "NotFound",
    "PastGraph",
    "QueryError",
    "StorageError",
    "__version__",
    "example",
    "open",
]


def load_ipython_extension(shell: Any) -> None:
    """For `%load_ext graphkb`, which adds `%%cypher`."""
    from graphkb import magic

    magic.register(shell)


def __getattr__(name: str) -> Any:
    # The store's child processes import this package too, and start faster without the library on top.
    if name in ("KnowledgeBase", "PastGraph", "example", "open"):
        from graphkb import knowledge_base

        return getattr(knowledge_base, name)
    raise AttributeError(f"module 'graphkb' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
