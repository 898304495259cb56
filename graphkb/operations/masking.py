"""Masks a call's arguments, and says so in its reply.

`Transaction.put` masks every row in any case. Masking the arguments too lets a name or a repeat find what it stored
before, and keeps a credential out of all that is derived from them, such as ids and vectors.
"""

import re
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from pydantic import BaseModel

from graphkb.model import ids, keys
from graphkb.model.rows import Node, clip
from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace
from graphkb.redaction import credentials
from graphkb.store import screen
from graphkb.store.screen import Screen
from graphkb.store.view import View

P = ParamSpec("P")
R = TypeVar("R", bound=Result)

_AS_GIVEN = {
    # Places on disk and in the network
    *("path", "output", "output_dir", "file_path", "files", "patterns", "skip_patterns", "project_root", "vaultPath"),
    "qdrantUrl",
    # Searches, which may be for a credential that an earlier version stored
    *("query", "focus", "parameters"),
    # A retry's key, which must differ from every other, and a setting for sync
    *("key", "value"),
}
_CLIPPED_WORD = re.compile(r"\S{12}…")  # a shorter piece of a token gives nothing away
_CLIPPED_FROM = 20_000  # characters of a text, enough to hold a key that begins in the part that is shown


def arguments(workspace: Workspace, values: Mapping[str, Any]) -> dict[str, Any]:
    """Return checked arguments with their credentials masked. The name or text of a stored node still finds it."""
    masker = Screen(workspace.store.path)

    def masked(text: str) -> str:
        if not masker.find(text):
            return text
        view = workspace.read()
        is_stored = any(view.find(key, dead_too=True) for key in (*keys.for_reference(text), keys.by_text(text)))
        return text if is_stored else masker.text(text)

    return {name: value if name in _AS_GIVEN else _changed(value, masked) for name, value in values.items()}


def noted(work: Callable[P, R]) -> Callable[P, R]:
    """Make a function say, first in its result's `notes`, what was masked or kept out while it ran."""

    @wraps(work)
    def watched(*args: P.args, **kwargs: P.kwargs) -> R:
        with screen.watching() as screened:
            result = work(*args, **kwargs)
        if screened.note and (notes := getattr(result, "notes", None)) is not None:
            notes.insert(0, screened.note)
        return result

    return watched


def as_stored(view: View, node: Node) -> Node:
    """Return a node that was read from a file as ingest would store it."""
    with screen.watching(apart=True):  # nothing is stored, so the reply has nothing to say of it
        return Screen(view.folder, view).row(node)


def is_unmasked(view: View, node: Node) -> bool:
    """Tell whether a stored node's text has a credential that would be masked now."""
    return bool(Screen(view.folder).find(node.content))


def concealed(view: View, result: R) -> R:
    """Mask the credentials, stored by an earlier version, in a reply that lists what nobody asked for by name."""
    masker, written = Screen(view.folder), result.to_json()
    if not (_CLIPPED_WORD.search(written) or masker.find(written)):
        return result

    def masked(text: str) -> str:
        return credentials.mask(text, masker.find(text))

    def unclipped(item: BaseModel) -> BaseModel:
        """Mask a clipped text whole and clip it again, since half of a credential is not recognised."""
        values = vars(item)
        for name in ("title", "text"):
            shown, node_id = values.get(name), values.get("id", "")
            if (
                isinstance(shown, str)
                and _CLIPPED_WORD.search(shown)
                and ids.is_id(node_id)
                and (node := view.node(node_id))
            ):
                whole = (node.title or node.text)[:_CLIPPED_FROM]
                if (safe := masked(whole)) != whole:
                    item = item.model_copy(update={name: clip(" ".join(safe.split()), len(shown))})
        return item

    shown: R = _changed(result, masked, unclipped)
    return shown


def _changed(value: Any, change: Callable[[str], str], prepare: Callable[[BaseModel], BaseModel] | None = None) -> Any:
    """Return the value with each string in it changed, also within models."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, BaseModel):
        model = prepare(value) if prepare else value
        new = {name: after for name, each in vars(model).items() if (after := _changed(each, change, prepare)) != each}
        return model.model_copy(update=new) if new else model
    if isinstance(value, dict):
        return {name: _changed(each, change, prepare) for name, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_changed(each, change, prepare) for each in value)
    return value
