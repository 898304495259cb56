"""What the benchmarks share: invented notes, a bare JSON-RPC client, and timing."""

import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, Self

os.environ.pop("GRAPHKB_JOURNAL", None)  # invented notes must not reach a team's journal


class Prose:
    """Invented sentences whose word frequencies follow Zipf's law, as those of real notes do."""

    def __init__(self, seed: int, vocabulary: int = 20_000) -> None:
        self.random = random.Random(seed)
        syllables = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
        made = ("".join(self.random.choices(syllables, k=self.random.randint(2, 4))) for _ in range(2 * vocabulary))
        self.words = list(dict.fromkeys(made))[:vocabulary]
        self._weights = list(itertools.accumulate(1 / (rank + 5) for rank in range(len(self.words))))

    def sentence(self, length: int = 12) -> str:
        return " ".join(self.random.choices(self.words, cum_weights=self._weights, k=length)).capitalize() + "."


class Server:
    """An MCP server over stdio. The client is minimal, so that the times are the server's."""

    def __init__(
        self, command: Sequence[str], errors: IO[str] | None = None, environment: dict[str, str] | None = None
    ) -> None:
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, env=os.environ | (environment or {})
        )
        self._numbers = itertools.count()
        client = {"name": "benchmark", "version": "0"}
        self._request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self._send({"method": "notifications/initialized"})

    @classmethod
    def graphkb(cls, store: Path, *arguments: str, errors: IO[str] | None = None) -> Self:
        return cls(
            [sys.executable, "-m", "graphkb", "serve", "--store", str(store), "--project", "global", *arguments], errors
        )

    def call(self, tool: str, **arguments: Any) -> Any:
        result = self._request("tools/call", {"name": tool, "arguments": arguments})
        if result.get("isError"):
            raise RuntimeError(f"{tool}: {result['content'][0]['text']}")
        return json.loads(result["content"][0]["text"])

    def _send(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
        self.process.stdin.flush()

    def _request(self, method: str, parameters: dict[str, Any]) -> Any:
        assert self.process.stdout
        self._send({"id": next(self._numbers), "method": method, "params": parameters})
        return json.loads(self.process.stdout.readline())["result"]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: Any) -> None:
        self.process.__exit__(*details)


def milliseconds(work: Callable[[], object], times: int) -> Iterator[float]:
    for _ in range(times):
        start = time.perf_counter()
        work()
        yield (time.perf_counter() - start) * 1000


def spread(samples: Sequence[float]) -> tuple[float, float]:
    """The median and the 99th percentile."""
    return statistics.median(samples), sorted(samples)[int(0.99 * (len(samples) - 1))]
