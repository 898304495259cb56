"""Vectors that the caller supplies, with and without Qdrant."""

import socket
from contextlib import closing

import pytest
from qdrant_client import QdrantClient, models
from support import ToolError

import graphkb

pytestmark = pytest.mark.compat


@pytest.fixture
def qdrant(monkeypatch, tmp_path):
    monkeypatch.setenv("ENABLE_QDRANT", "true")
    monkeypatch.setenv("QDRANT_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("QDRANT_API_KEY", "dummy")
    monkeypatch.setenv("QDRANT_PATH", str(tmp_path / "qdrant"))
    return lambda: closing(QdrantClient(path=str(tmp_path / "qdrant")))


@pytest.fixture
def call(door):
    return door("kb-server")


def nearest(call, vector, **more):
    return [
        (each["title"], round(each["score"], 2)) for each in call("kb_search", query="ignored", vector=vector, **more)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("with_qdrant", [False, True])
def test_search_by_vector_keeps_to_the_project_and_the_living(call, request, store, with_qdrant):
    if with_qdrant:
        request.getfixturevalue("qdrant")
    for title, project, vector in (("east", "p", [5, 0]), ("theirs", "q", [1, 0.1]), ("north-east", "p", [1, 1])):
        call("kb_add", title=title, content="x", project_id=project, vector=vector)
    call("kb_add", title="apart", content="x", project_id="p", vector=[1, 0, 0], qdrantCollection="other")
    call("kb_add", title="plain", content="ignored", project_id="p")
    assert nearest(call, [2, 0], project_id="p") == [("east", 1), ("north-east", 0.71)]
    assert nearest(call, [2, 0], limit=2) == [("east", 1), ("theirs", 1)]
    call("kb_delete", id=1)
    with graphkb.open(store) as kb:
        kb.reindex()
    assert nearest(call, [2, 0], project_id="p", limit=1) == [("north-east", 0.71)]
    assert nearest(call, [1, 0, 0], qdrantCollection="other") == [("apart", 1)]


def test_a_vector_that_cannot_be_compared_is_refused(call):
    call("kb_add", title="t", content="x", vector=[1, 2])
    with pytest.raises(ToolError, match="has 3 numbers, and the stored ones have 2"):
        nearest(call, [1, 2, 3])
    with pytest.raises(ToolError, match="no direction"):
        call("kb_add", title="t", content="x", vector=[0, 0])


@pytest.mark.slow
def test_qdrant_gets_each_vector_and_its_older_points_are_found(call, qdrant):
    call("kb_add", title="new", content="x", vector=[0, 1])
    call("kb_add", title="from before", content="x")
    with qdrant() as client:
        (point,), _ = client.scroll("kb", with_vectors=True)
        assert (point.payload["document"], point.vector) == (1, [0, 1])
        strangers = [models.PointStruct(id=number, vector=[1, 0]) for number in range(10, 400)]
        client.upsert("kb", [*strangers, models.PointStruct(id=2, vector=[1, 1])])
    assert nearest(call, [1, 0]) == [("from before", 0.71), ("new", 0)]


def test_a_document_whose_vector_qdrant_refuses_is_withdrawn(call, qdrant):
    call("kb_add", title="first", content="x", vector=[0, 1])
    with pytest.raises(ToolError, match="was not added"):
        call("kb_add", title="misfit", content="x", vector=[0, 1, 2])
    assert [each["title"] for each in call("kb_search", query=" ")] == ["first"]


@pytest.mark.parametrize("enabled", ["true", "false"])
def test_a_url_that_only_the_caller_names_is_never_contacted(call, qdrant, monkeypatch, enabled):
    monkeypatch.setenv("ENABLE_QDRANT", enabled)
    monkeypatch.delenv("QDRANT_PATH")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        for tool in ("kb_add", "kb_search"):
            with pytest.raises(ToolError, match="not contacted"):
                call(tool, title="t", content="x", vector=[1], qdrantUrl=url)
        if enabled == "false":  # nor the configured one
            monkeypatch.setenv("QDRANT_URL", url)
            call("kb_add", title="t", content="x", vector=[1])
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.slow
def test_two_stores_that_share_a_collection_keep_their_own_points(door, qdrant, tmp_path):
    ours, theirs = door("kb-server"), door("kb-server", store=tmp_path / "other")
    ours("kb_add", title="ours", content="x", vector=[0, 1])
    theirs("kb_add", title="theirs", content="x", vector=[1, 0])
    theirs("kb_add", title="their second", content="x", vector=[1, 0])
    ours("kb_add", title="without a vector", content="x")
    with qdrant() as client:
        assert client.count("kb").count == 3
    assert nearest(ours, [1, 0]) == [("ours", 0)]


@pytest.mark.parametrize(
    ("url", "used"),
    [
        ("https://127.0.0.1", "https://127.0.0.1"),
        ("https://127.0.0.1/vectors", "https://127.0.0.1/vectors"),
        ("https://127.0.0.1:8443", "https://127.0.0.1:8443"),
        ("localhost", "http://localhost:6333"),
    ],
)
def test_qdrants_url_is_used_as_given(call, monkeypatch, url, used):
    def refuse(_, request, **__):
        raise OSError(f"asked for {request.url}")

    monkeypatch.setattr("httpx.Client.send", refuse)
    monkeypatch.setenv("ENABLE_QDRANT", "true")
    monkeypatch.setenv("QDRANT_URL", url)
    with pytest.raises(ToolError, match=f"asked for {used}/collections/kb"):
        call("kb_add", title="t", content="x", vector=[1])
