"""A model is downloaded whole or not at all, from a hub on loopback."""

import hashlib
import http.server
import json
import shutil
import sys
import threading

import numpy
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers

from graphkb import config
from graphkb.store.vectors import hub, loading

pytestmark = pytest.mark.slow

FIRST, SECOND = "1" * 40, "2" * 40
POOLING = json.dumps({"pooling_mode_cls_token": True}).encode()


def model_files(folder, *, seed=0, external=False):
    """A model that only looks its words up."""
    tokenizer = Tokenizer(models.WordLevel({"?": 0, "the": 1, "a": 2}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    table = numpy_helper.from_array(numpy.random.default_rng(seed).random((3, 128), "f4"), "table")
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["states"])],
        "words",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, ["texts", "tokens", 128])],
        [table],
    )
    made = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    (folder := folder / f"published-{seed}").mkdir()
    onnx.save(made, folder / "model.onnx", save_as_external_data=external, location="model.onnx_data")
    files = {f"onnx/{each.name}": each.read_bytes() for each in folder.iterdir()}
    return files | {hub.TOKENIZER: tokenizer.to_str().encode(), hub.POOLING: POOLING}


class Hub(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.answer()

    def do_GET(self):
        self.wfile.write(self.answer())

    def answer(self):
        server = self.server
        server.asked.append((self.path, self.headers))
        revision, _, name = self.path.partition("/resolve/")[2].partition("/")
        if server.troubles.get(name) == "drop":
            return b""
        revision = server.main if revision == "main" else revision
        server.main = max(server.revisions)
        data = server.revisions.get(revision, {}).get(name, b"")
        self.send_response(server.troubles.get(name, 200 if data else 404))
        self.send_header("X-Repo-Commit", revision)
        self.send_header("ETag", hashlib.sha256(data).hexdigest())
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        return data

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.revisions, server.main, server.troubles, server.asked = {FIRST: model_files(tmp_path)}, FIRST, {}, []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_TOKEN", "dummy")
        yield server
        server.shutdown()


def load(name="some/model"):
    attempt = loading.Load(name, is_retry=False)
    assert attempt.ended.wait(120)
    return attempt


@pytest.mark.parametrize("trouble", ["drop", 503])
def test_a_file_that_the_hub_fails_to_deliver_is_not_taken_for_one_that_the_model_lacks(
    server, tmp_path, monkeypatch, trouble
):
    (tmp_path / "sitecustomize.py").write_text(
        "import time; time.sleep = lambda _: None"
    )  # between the child's retries
    monkeypatch.setattr(sys, "path", ["", str(tmp_path), *sys.path])
    server.troubles[hub.POOLING] = trouble
    assert load().model is None
    assert not hub.folder_for("some/model").exists()


def test_every_file_comes_from_one_revision_with_the_external_weights(server, tmp_path):
    shutil.rmtree(tmp_path / "published-0")
    server.revisions = {
        FIRST: model_files(tmp_path, external=True),
        SECOND: model_files(tmp_path, seed=1, external=True),
    }
    (tmp_path / "published-1" / hub.TOKENIZER).write_bytes(server.revisions[SECOND][hub.TOKENIZER])
    (tmp_path / "published-1" / hub.POOLING).parent.mkdir()
    (tmp_path / "published-1" / hub.POOLING).write_bytes(POOLING)
    first = load().model
    assert (hub.folder_for("some/model") / "onnx/model.onnx_data").read_bytes() == server.revisions[FIRST][
        "onnx/model.onnx_data"
    ]
    assert first.identity != load(str(tmp_path / "published-1")).model.identity  # the same graph, other weights


@pytest.mark.parametrize("lost", ["pooling", "weights"])
def test_half_a_model_from_an_earlier_release_is_completed_once(server, tmp_path, lost):
    files = server.revisions[FIRST] = model_files(tmp_path, seed=1, external=lost == "weights")
    ((folder := hub.folder_for("some/model")) / hub.POOLING).parent.mkdir(parents=True)
    (folder / "model.onnx").write_bytes(files["onnx/model.onnx"])
    for name in (hub.TOKENIZER,) if lost == "pooling" else (hub.TOKENIZER, hub.POOLING):
        (folder / name).write_bytes(files[name])
    assert load().model and (folder / hub.POOLING).read_bytes() == POOLING
    server.asked.clear()
    assert load().model and server.asked == []


def test_the_default_model_is_pinned_and_the_hub_learns_nothing_of_who_asks(server, monkeypatch):
    monkeypatch.setenv("AI_AGENT", "some-assistant")
    assert load(config.DEFAULT_MODEL).model is None  # this hub lacks the revision
    assert server.asked
    for path, headers in server.asked:
        assert path.startswith(f"/{config.DEFAULT_MODEL}/resolve/751bff37")
        assert "Authorization" not in headers and "agent/" not in headers["User-Agent"]
