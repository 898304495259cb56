"""A store as one caller uses it. Every operation takes a workspace, and every write goes through `write`."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

from graphkb import config
from graphkb.model.access import Caller
from graphkb.operations import text_links
from graphkb.store.index import Progress
from graphkb.store.store import Store
from graphkb.store.transaction import Transaction
from graphkb.store.view import View


@dataclass(frozen=True)
class Workspace:
    store: Store
    caller: Caller
    progress: Progress | None = None

    @classmethod
    def open(
        cls, store: str | os.PathLike[str] | None, caller: Caller, progress: Progress | None = None
    ) -> "Workspace":
        return cls(Store(config.store_path(store)), caller, progress)

    def in_project(self, project: str) -> "Workspace":
        return replace(self, caller=replace(self.caller, project=config.project_name(project)))

    def read(self) -> View:
        return self.store.read(self.caller, self.progress)

    @contextmanager
    def write(
        self, action: str, reason: str | None = None, references: Mapping[str, list[str]] | None = None
    ) -> Iterator[Transaction]:
        """One transaction, in which links follow the texts and names that changed.

        `references` holds, by node id, the links of texts that the caller has parsed already, outside the lock.
        """
        with self.store.write(self.caller, action, reason or "") as transaction:
            yield transaction
            text_links.settle(transaction, references or {})

    def report(self, doing: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(doing, done, total)
