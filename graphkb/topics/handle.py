"""Topics from Python."""

import inspect
import logging
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Concatenate, NamedTuple, ParamSpec, TypeVar

from pydantic import AfterValidator, Field

from graphkb.errors import InvalidArgument
from graphkb.operations import masking
from graphkb.operations.arguments import Count, Depth, Label, MemoryText, Names, Positive, QueryText
from graphkb.operations.declare import Declaration
from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace
from graphkb.store import screen
from graphkb.text import budget
from graphkb.text.phrasing import listing
from graphkb.topics import briefing, compaction, context, model, read, search, write

P = ParamSpec("P")
R = TypeVar("R")

log = logging.getLogger("graphkb")

TopicName = Annotated[QueryText, AfterValidator(lambda name: name.strip().removesuffix(".md"))]
Epoch = Annotated[float, Field(ge=0, allow_inf_nan=False)]  # time.time() has a fraction


class Entry(Result):
    """A memory in a topic, where it is known by its epoch."""

    id: str  # the memory's
    topic: str
    epoch: int
    text: str
    type: str
    status: str
    tags: str  # joined by commas
    weight: str
    author: str
    hostname: str
    fields: dict[str, str]  # its `@key: value` lines


class TopicSummary(Result):
    name: str
    description: str
    keywords: list[str]
    entries: int
    latest: int | None  # the newest entry's epoch


class Briefing(NamedTuple):
    topics: list[TopicSummary]  # the most recently written first
    entries: list[tuple[Entry, float | None]]  # the newest or, with a focus, the best with their scores
    tasks: list[Entry]
    open_tasks: int
    authors: list[str]
    hostnames: list[str]
    findings: list[briefing.Finding]


def _plain(entry: model.Entry) -> Entry:
    """Copy an entry's values, leaving the journal's row behind."""
    return Entry(id=entry.node.id, **{name: getattr(entry, name) for name in Entry.model_fields if name != "id"})


def _summary(sized: read.Sized) -> TopicSummary:
    topic = sized.topic
    return TopicSummary(
        name=topic.name,
        description=topic.description,
        keywords=list(topic.keywords),
        entries=sized.entries,
        latest=sized.latest,
    )


def _checked(method: Callable[Concatenate["Topics", P], R]) -> Callable[Concatenate["Topics", P], R]:
    """Check and mask a method's arguments as an operation does, so that nothing of a wrong type reaches the journal."""
    declaration, signature = Declaration(method), inspect.signature(method)
    call: Callable[..., R] = method

    @wraps(method)
    def checked(self: "Topics", /, *args: P.args, **kwargs: P.kwargs) -> R:
        values = declaration.check(signature.bind(self, *args, **kwargs).arguments)
        with screen.watching() as screened:
            result = call(self, **masking.arguments(self._workspace, values))
        if screened.note:  # an entry has no place for it
            log.warning("%s", screened.note)
        return result

    return checked


class Topics:
    """One project's topics, as `kb.topics` gives them."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def names(self) -> list[str]:
        return [each.name for each in read.by_id(self._workspace.read()).values()]

    @_checked
    def create(self, name: TopicName, description: QueryText = "", keywords: Names = (), links: Names = ()) -> None:
        write.create(self._workspace, model.Topic(name, description, tuple(keywords), tuple(links)))

    @_checked
    def add(self, content: MemoryText, to: TopicName = "", *, epoch: Epoch = 0, key: Label = "") -> Entry:
        """Store an entry. Without `to` it is routed by its words, and refused if no topic clearly fits."""
        added = write.add(self._workspace, content, to, int(epoch), key)
        if not added.entry:
            likely = listing([each.topic.name for each in added.candidates], 3) or "none"
            raise InvalidArgument(f"No topic clearly fits (candidates: {likely}). Name one in `to`.")
        return _plain(added.entry)

    @_checked
    def entries(self, name: TopicName) -> list[Entry]:
        view = self._workspace.read()
        return [_plain(each) for each in read.entries(view, read.topic(view, name))]

    @_checked
    def search(
        self, query: QueryText, limit: Count = 10, *, domain: QueryText = "", archived: bool = False
    ) -> list[Entry]:
        selection = read.Selection(domain, archived=archived)
        return [_plain(hit.entry) for hit in search.find(self._workspace, query, selection, limit)]

    @_checked
    def pack(
        self, query: QueryText, max_tokens: Positive = budget.DEFAULT_TOKENS, *, domain: QueryText = ""
    ) -> list[Entry]:
        """Return the best whole entries whose texts together stay within the budget."""

        def fits(packed: context.Packed) -> bool:
            return sum(len(hit.entry.text.encode()) for hit in packed.hits) <= max_tokens * budget.BYTES_PER_TOKEN

        return [_plain(hit.entry) for hit in context.pack(self._workspace, query, read.Selection(domain), fits).hits]

    @_checked
    def narrative(self, query: QueryText, depth: Depth = 1, *, seeds: Count = 10) -> list[Entry]:
        """Return the best hits and what they link to, oldest first."""
        return [
            _plain(step.entry) for step in context.narrative(self._workspace, query, read.Selection(), seeds, depth)
        ]

    @_checked
    def briefing(self, focus: QueryText = "", limit: Count = 10, *, domain: QueryText = "") -> Briefing:
        found = briefing.briefing(self._workspace, read.Selection(domain), limit, focus)
        entries = [(_plain(entry), score) for entry, score in found.entries]
        tasks = [_plain(each) for each in found.tasks]
        sizes = [_summary(each) for each in found.topics]
        return Briefing(sizes, entries, tasks, found.open_tasks, found.authors, found.hostnames, found.findings)

    @_checked
    def archive(self, name: TopicName, epoch: int) -> Entry:
        return _plain(write.archive(self._workspace, name, epoch))

    @_checked
    def compact(self, name: TopicName, *, dry_run: bool = False) -> list[list[Entry]]:
        """Join each run of old entries into one, and return the runs."""
        runs = compaction.compact(self._workspace, name, compaction.Rule(), dry_run=dry_run).runs
        return [list(map(_plain, run)) for run in runs]

    @_checked
    def uncompact(self, name: TopicName) -> int:
        """Undo the topic's last compaction, and return how many entries came back."""
        return compaction.undo(self._workspace, name)
