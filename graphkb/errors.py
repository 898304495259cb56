"""What graphkb raises. Every message names the cause and the remedy, because a model will act on it."""


class Error(Exception):
    """The base of every error that graphkb raises."""


class InvalidArgument(Error):
    """An argument or setting is malformed, unknown or past a limit. Nothing was changed."""


class NotFound(Error):
    """An id, name or path refers to nothing that the caller can see. Nothing was changed."""


class Ambiguous(Error):
    """A name fits several nodes; the message lists them. Nothing was changed."""


class Forbidden(Error):
    """The caller may read a row but not change it, or may not reach a file. Nothing was changed."""


class QueryError(Error):
    """A user's Cypher query was refused, failed or ran out of time."""


class StorageError(Error):
    """The store could not be read or written."""


class NewerStore(StorageError):
    """The store was written by a later version of graphkb, and was left untouched."""


CLOSED = "The store was closed. Open it again with graphkb.open()."


def quote(value: object, width: int = 80) -> str:
    """Return a value as an error message shows it: quoted, printable, on one line and short."""
    try:
        shown = repr(value[: width + 1] if isinstance(value, str) else value)
    except (ValueError, RecursionError):  # an integer of thousands of digits, or a list as deep
        shown = f"such a large {type(value).__name__}"
    return shown if len(shown) <= width else shown[: width - 1] + "…"
