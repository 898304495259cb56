"""Who sees what. This is the only place that decides; queries just receive the list of spaces it allows."""

import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

GLOBAL = "global"
DEFAULT_AGENT = "default"


class Space(NamedTuple):
    """Where a row lives: a project and an owner, which is an agent plus an optional user."""

    project: str
    agent: str
    user: str = ""

    @property
    def key(self) -> int:
        """The space as one integer, which the graph and the search index filter on."""
        return _key(self)


@lru_cache(maxsize=4096)
def _key(space: Space) -> int:
    digest = hashlib.blake2b(json.dumps(space).encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 2 | 1 << 62


@dataclass(frozen=True)
class Caller:
    project: str
    agent: str = DEFAULT_AGENT
    user: str = ""
    author: str = DEFAULT_AGENT
    every_owner: bool = False

    @classmethod
    def of(cls, space: Space) -> "Caller":
        """The owner of a space, working in it."""
        return cls(space.project, space.agent, space.user, author=space.agent)

    @property
    def space(self) -> Space:
        """Where this caller's new rows go."""
        return Space(self.project, self.agent, self.user)

    def may_read(self, space: Space) -> bool:
        """Access, whatever the project."""
        return self.every_owner or (space.agent == self.agent and (not self.user or space.user in ("", self.user)))

    def sees(self, space: Space) -> bool:
        """What a call covers: the readable rows of the current project and of `global`."""
        return space.project in (self.project, GLOBAL) and self.may_read(space)
