"""Chooses a store's embedding model by the languages that it is written in, unless the user has named one."""

import threading
from contextlib import suppress

from graphkb import config
from graphkb.errors import StorageError
from graphkb.store.disk.cache import Cache
from graphkb.store.index import vocabulary
from graphkb.store.index.index import Index, Progress
from graphkb.store.vectors.meaning import Meaning
from graphkb.text.languages import ENGLISH

# The multilingual model takes three times the memory and reads English less well, so a few quotations do not call it.
_FOREIGN_SHARE = 0.1  # of the memories, or of all passages; half of that keeps it
_LEAST_FOREIGN = 3
_QUICKLY_EMBEDDED = 150  # passages, which a search embeds itself


class Models:
    """A store's models. The one in use keeps answering until its successor has made its own vectors."""

    def __init__(self, cache: Cache, index: Index) -> None:
        self._index = index
        self._lock = threading.Lock()
        self._meanings = [Meaning(cache, index, name) for name in config.embedding_models() or [""]]
        self._in_use: Meaning | None = None

    def current(self, *, patient: bool = False) -> Meaning:
        """Return the model to use now. A `patient` caller waits a little for one that suits the store better."""
        first, (wanted, passages) = self._meanings[0], self._wanted()
        with self._lock:
            in_use = self._in_use = self._in_use or (wanted if wanted is first or wanted.is_on_disk() else first)
        if wanted is in_use:
            return in_use
        is_small = passages <= _QUICKLY_EMBEDDED
        wanted.start()
        problem = wanted.await_model() if patient and (is_small or wanted.has_failed) else ""
        if wanted.model and (is_small or wanted.is_nearly_done or not in_use.model):
            return self._use(wanted)
        in_use.shortcoming = f"The model for this store's languages is not ready: {problem or 'it is being prepared'}."
        return in_use

    def finish(self, progress: Progress | None = None, *, tidy: bool = False) -> None:
        """Wait until every passage has its vector, from the model that suits the store if that can be had."""
        wanted, _ = self._wanted()
        wanted.finish(progress, tidy=tidy)
        if wanted.model:
            self._use(wanted)
        elif (in_use := self.current()) is not wanted:
            in_use.finish(progress, tidy=tidy)

    def state(self) -> str:
        in_use, (wanted, _) = self._in_use, self._wanted()
        is_changing = in_use and in_use is not wanted and in_use.model
        return f"{wanted.state()}; until that is ready, {in_use.name}" if in_use and is_changing else wanted.state()

    def written(self) -> None:
        for meaning in self._meanings:
            meaning.written()

    def close(self) -> None:
        for meaning in self._meanings:
            meaning.close()

    def _use(self, chosen: Meaning) -> Meaning:
        for meaning in self._meanings:
            meaning.is_resting, meaning.shortcoming = meaning is not chosen, ""
        self._in_use = chosen
        return chosen

    def _wanted(self) -> tuple[Meaning, int]:
        """Return the model that suits the store, and the number of its passages."""
        first, last = self._meanings[0], self._meanings[-1]
        with suppress(StorageError):  # whoever reads the index next will say so
            counts = self._index.read(vocabulary.languages) if first is not last else {}
            share = _FOREIGN_SHARE / 2 if self._in_use is last else _FOREIGN_SHARE
            totals = [sum(column) for column in zip(*counts.values(), strict=True)]
            pairs = zip(totals, counts.get(ENGLISH, (0, 0)), strict=False)
            is_foreign = any(total - english >= max(share * total, _LEAST_FOREIGN) for total, english in pairs)
            return last if is_foreign else first, max(totals, default=0)
        return self._in_use or first, 0
