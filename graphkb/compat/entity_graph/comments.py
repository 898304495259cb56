"""Comments on an observation. They are kept in its `extra`, and each has a number of its own."""

from dataclasses import replace
from typing import NamedTuple

from graphkb.model import keys
from graphkb.model.rows import Node


class Comment(NamedTuple):
    number: int
    text: str
    agent: str
    time: int


def comments_of(memory: Node) -> list[Comment]:
    return [Comment(*each) for each in memory.extra.get("comments", ())]


def with_comments(memory: Node, more: list[Comment]) -> Node:
    if not more:
        return memory
    return replace(
        memory,
        extra={**memory.extra, "comments": [list(each) for each in comments_of(memory) + more]},
        aliases=(*memory.aliases, *(keys.numbered("comment", each.number) for each in more)),
    )
