"""Anchors: phrases that a client names, so that its searches favour the topics that they find. They end with it."""

from collections.abc import Iterable

from graphkb.operations.workspace import Workspace
from graphkb.topics import read, search

_HITS = 10


def replace(workspace: Workspace, phrases: Iterable[str]) -> None:
    found = {}
    for phrase in phrases:
        hits = search.find(workspace, phrase, read.Selection(), _HITS)
        found[phrase] = {hit.entry.topic: round(hit.score, 4) for hit in reversed(hits)}
    workspace.caller.session["anchors"] = found


def phrases(workspace: Workspace) -> list[str]:
    return list(workspace.caller.session.get("anchors", {}))


def topics(workspace: Workspace) -> dict[str, float]:
    """Return the anchored topics, each with its best score."""
    scores = (each for found in workspace.caller.session.get("anchors", {}).values() for each in found.items())
    return dict(sorted(scores, key=lambda each: each[1]))
