"""hkb_context."""

import json
from collections import Counter
from dataclasses import replace
from typing import Annotated, Literal

from graphkb.compat.hyperkb import wire
from graphkb.compat.hyperkb.wire import Line, Spelt, Top
from graphkb.errors import InvalidArgument
from graphkb.model import topics
from graphkb.operations.workspace import Workspace
from graphkb.profile import Json
from graphkb.search import resolve
from graphkb.text.budget import BYTES_PER_TOKEN
from graphkb.topics import context, links, read, search
from graphkb.topics.model import Topic

_SHALLOW = 200
_SUGGESTIONS = 20
_SUGGESTING_HITS = 50
_FOLLOWED_TOPICS = 8
_FOLLOWED_HITS = 10
_LINKED_TOPIC_SHARE = 0.6

tools = wire.tools()


@tools.add("reads")
def hkb_context(
    workspace: Workspace,
    topic: Spelt,
    mode: Literal["packed", "suggest", "narrative"] = "packed",
    max_tokens: Annotated[int, wire.clamped(100, 50_000)] = 4000,
    domain: Line = "",
    depth: Spelt = "deep",
    top: Top = 10,
    after: Spelt = "",
    before: Spelt = "",
    chronological: bool = True,
) -> Json | str:
    """Gather context on a subject: the best whole entries within a budget (packed), the topic files worth opening
    (suggest), or a timeline that follows links between entries (narrative).

    Arguments:
        topic: The subject, in words
        max_tokens: For packed; the whole reply stays within it
        depth: For packed, deep or shallow; for narrative, 0 to 2 hops
    """
    selection = wire.selection(domain, after, before)
    if mode == "packed":
        return _packed(workspace, topic, selection, max_tokens, "shallow" if depth == "shallow" else "deep")
    if mode == "suggest":
        selection = replace(selection, favoured=wire.anchored(workspace))
        return {"task": topic, "suggestions": _suggestions(workspace, topic, selection, min(top, _SUGGESTIONS))}
    hops = max(0, min(int(depth), 2)) if depth.removeprefix("-").isdecimal() and len(depth) < 20 else 1
    steps = context.narrative(workspace, topic, selection, top, hops, by_time=chronological)
    timeline = [
        wire.shown(step.entry, "epoch file_name content type status")
        | {"relation": f"linked-hop{step.hops}" if step.hops else "seed", "score": round(step.score, 4)}
        for step in steps
    ]
    involved = sorted({step.entry.topic for step in steps})
    return {"topic": topic, "timeline": timeline, "files_involved": involved, "entry_count": len(timeline)}


def _suggestions(workspace: Workspace, query: str, selection: read.Selection, most: int) -> list[Json]:
    """List the topics of the best hits, and those that they link to."""
    view, hits = workspace.read(), search.find(workspace, query, selection, _SUGGESTING_HITS)
    direct = {hit.entry.topic: hit.score for hit in reversed(hits)}
    referred = [
        (score, each["name"])
        for name, score in sorted(direct.items(), key=lambda each: -each[1])[:_FOLLOWED_TOPICS]
        if (node := resolve.topic_named(view, name))
        for each in view.ask("topics_linked_from", id=node.id)
    ]
    for hit in [hit for hit in hits if "[[" in hit.entry.text][:_FOLLOWED_HITS]:
        entries, names = links.followed(view, hit.entry)
        homes = [entry.topic.removesuffix(topics.ARCHIVE) for entry in entries]
        referred += [(direct[hit.entry.topic], name) for name in (*names, *homes)]
    scores = {name: _LINKED_TOPIC_SHARE * score for score, name in sorted(referred) if selection.covers(name)} | direct
    counts = Counter(hit.entry.topic for hit in hits)
    best = sorted(scores, key=lambda name: (-scores[name], name))[:most]
    return [_suggestion(topic, scores[topic.name], counts[topic.name]) for topic in read.headers(view, best)]


def _suggestion(topic: Topic, score: float, hits: int) -> Json:
    return {
        "file_name": topic.name,
        "description": topic.description,
        "reason": "direct" if hits else "linked",
        "relevance": f"{hits} matching {'entry' if hits == 1 else 'entries'}" if hits else "linked from a match",
        "score": round(score, 4),
        "entry_count": hits,
    }


def _packed(workspace: Workspace, topic: str, selection: read.Selection, max_tokens: int, depth: str) -> str:
    notice = wire.blocked(workspace)

    def content(hit: search.Hit) -> str:
        return hit.entry.text[:_SHALLOW] if depth == "shallow" else hit.entry.text

    def scored(hit: search.Hit, names: str) -> Json:
        return wire.shown(hit.entry, names) | {"score": round(hit.score, 4)}

    def written(packed: context.Packed, used: int) -> str:
        reply = {
            "topic": topic,
            "tokens_used": used,
            "tokens_budget": max_tokens,
            "depth": depth,
            "entries": [
                scored(hit, "file_name epoch type status weight") | {"content": content(hit)} for hit in packed.hits
            ],
            "truncated": [
                scored(hit, "file_name epoch") | {"tokens": len(content(hit)) // BYTES_PER_TOKEN}
                for hit in packed.left_out
            ],
            "file_summaries": [{"name": each.name, "description": each.description} for each in packed.topics],
        }
        return json.dumps(reply | notice, indent=2, ensure_ascii=False)

    def fits(packed: context.Packed) -> bool:
        # In bytes, since a character of most other scripts costs more than a quarter of a token.
        room = max_tokens * BYTES_PER_TOKEN
        is_hopeless = sum(len(content(hit)) for hit in packed.hits) > room
        return not is_hopeless and len(written(packed, max_tokens).encode()) <= room

    packed, used = context.Packed([]), 0
    if fits(packed):
        packed = context.pack(workspace, topic, selection, fits)
    elif notice:
        overhead = len(json.dumps(notice, indent=2, ensure_ascii=False)) // BYTES_PER_TOKEN
        notice |= {"budget_exceeded": True, "diagnostic_overhead_tokens": overhead}
    else:
        raise InvalidArgument(f"Even an empty reply is over {max_tokens} tokens. Raise max_tokens, or shorten topic.")
    while (measured := len(written(packed, used)) // BYTES_PER_TOKEN) != used:  # the count is part of what it counts
        used = measured
    return written(packed, used)
