"""A collection in Qdrant. Where it is comes from the settings alone, never from a tool's caller."""

import threading
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from graphkb import config
from graphkb.errors import StorageError

if TYPE_CHECKING:
    from qdrant_client import QdrantClient

DEFAULT_URL = "http://localhost:6333"

_PORT = 6333
_PAGE = 200
_SECONDS = 10

_one_at_a_time = threading.Lock()  # a folder admits one client, and two first writes would both create the collection


def url() -> str | None:
    """Return where Qdrant is, or None if it is not to be used."""
    return (config.setting("QDRANT_URL") or DEFAULT_URL) if config.switch("ENABLE_QDRANT") else None


def upsert(collection: str, number: int, vector: Sequence[float], payload: Mapping[str, str]) -> None:
    """Add a document's point. Its id is random, since every store that shares the collection counts from 1."""
    with _client() as client:
        from qdrant_client import models

        if not client.collection_exists(collection):
            shape = models.VectorParams(size=len(vector), distance=models.Distance.COSINE)
            client.create_collection(collection, shape)
        point = models.PointStruct(id=str(uuid.uuid4()), vector=list(vector), payload={**payload, "document": number})
        client.upsert(collection, [point])


def nearest(collection: str, vector: Sequence[float]) -> Iterator[tuple[int | str, float]]:
    """Yield every point's id and score, best first, fetched as they are needed."""
    offset = 0
    while True:
        with _client() as client:
            if not client.collection_exists(collection):
                return
            found = client.query_points(collection, list(vector), limit=_PAGE, offset=offset).points
        yield from ((str(each.id), each.score) for each in found)
        if len(found) < _PAGE:
            return
        offset += _PAGE


@contextmanager
def _client() -> Iterator["QdrantClient"]:
    try:
        from qdrant_client import QdrantClient
    except ImportError as error:
        raise StorageError("ENABLE_QDRANT is set, and its client is missing. Run: pip install qdrant-client") from error
    address, folder, key = url() or "", config.setting("QDRANT_PATH"), config.setting("QDRANT_API_KEY")
    # Left to itself, the client adds 6333 to a URL without a port. Only a bare host needs that.
    port = None if "://" in address else _PORT
    try:
        with _one_at_a_time:
            if folder:  # the client's local mode, which needs no server
                client = QdrantClient(path=str(config.user_path(folder)))
            else:
                client = QdrantClient(address, port=port, api_key=key, timeout=_SECONDS, check_compatibility=False)
            with closing(client):
                yield client
    except Exception as error:  # the client passes on whatever its transport or its local mode raises
        raise StorageError(
            f"Qdrant failed: {' '.join(str(error).split())[:300]}. Check that it runs at QDRANT_URL and that the "
            "vector fits the collection, or unset ENABLE_QDRANT."
        ) from error
