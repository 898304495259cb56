"""One memory for all of your AI assistants, kept as a graph.

>>> import graphkb
>>> with graphkb.open() as kb:
...     kb.remember("Standup is at 09:30", about=["Team"])
...     kb.recall("when is standup?")
"""

import sys
from typing import TYPE_CHECKING, Any

from graphkb.errors import Ambiguous, Error, Forbidden, InvalidArgument, NewerStore, NotFound, QueryError, StorageError
from graphkb.version import __version__

if TYPE_CHECKING:
    from graphkb.knowledge_base import KnowledgeBase, PastGraph, doctor, example, migrate, open, restore, salvage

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
    "doctor",
    "example",
    "migrate",
    "open",
    "restore",
    "salvage",
]


def load_ipython_extension(shell: Any) -> None:
    """Add `%%cypher`, as `%load_ext graphkb` asks."""
    from graphkb import magic

    magic.register(shell)


def __getattr__(name: str) -> Any:
    """Load the library on first use, since the store's child processes import this package and do not need it.

    Inside IPython this adds `%%cypher` too, unless that is taken.
    """
    if name not in __all__:
        raise AttributeError(f"module 'graphkb' has no attribute {name!r}")
    from graphkb import knowledge_base

    # Another thread may be halfway through importing IPython.
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if shell and not shell.find_cell_magic("cypher"):
        load_ipython_extension(shell)
    return getattr(knowledge_base, name)


def __dir__() -> list[str]:
    return __all__
