"""An embedding model in onnxruntime, with its cosines put on one scale whichever model it is."""

import hashlib
import json
import os
import re
from functools import lru_cache
from pathlib import Path

import numpy
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from graphkb.store.disk import forks
from graphkb.store.vectors import hub
from graphkb.text.word_lists import WordLists

Vector = NDArray[numpy.float32]

_MOST_TOKENS = 256
_MOST_CHARACTERS = 2000
_LATIN = re.compile("[A-Za-z\u00c0-\u024f\u1e00-\u1eff]")
_PIECES_PER_WORD = 2.5

# Each model has its own range of cosines. The probes measure it, and it is then mapped to that of the default model, in
# which thresholds are written.
_UNRELATED, _ANSWERED = 0.029, 0.434
_SENTENCES = WordLists(__file__)
_PROBES = _SENTENCES.pairs("probes")


class Model:
    """A loaded model. It is safe to share between threads."""

    def __init__(self, folder: Path, name: str) -> None:
        graph = hub.graph_in(folder)
        if graph is None or not os.path.isfile(folder / hub.TOKENIZER):
            raise FileNotFoundError(f"{folder} needs both model.onnx and {hub.TOKENIZER}")
        onnxruntime.disable_telemetry_events()  # on Windows, or if the program imported it before graphkb
        self._tokenizer = Tokenizer.from_file(str(folder / hub.TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3  # so it runs at its caller's priority
        self._session = onnxruntime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])
        pooling = json.loads((folder / hub.POOLING).read_bytes()) if os.path.isfile(folder / hub.POOLING) else {}
        self._first_token = bool(pooling.get("pooling_mode_cls_token"))
        self._prefixes = ("passage: ", "query: ") if re.search(r"\be5\b", Path(name).name.lower()) else ("", "")
        self.identity = _identity(graph, repr((self._first_token, self._prefixes)))
        self.embed = lru_cache(maxsize=512)(self._embed)

        questions = numpy.array([self._embed(question, query=True) for question, _ in _PROBES])
        answers = numpy.array([self._embed(answer) for _, answer in _PROBES])
        cosines = questions @ answers.T
        self.centre: Vector = answers.mean(axis=0)
        self._low = float(cosines[~numpy.eye(len(cosines), dtype=bool)].mean())
        self._stretch = (_ANSWERED - _UNRELATED) / max(float(cosines.diagonal().mean()) - self._low, 0.01)
        english, *others = map(self._embed, _SENTENCES.lines["translated"])
        self._is_multilingual = all(self.closeness(float(english @ other)) > _ANSWERED for other in others)

    def closeness(self, cosine: float) -> float:
        """Scale a cosine: about 0 for unrelated texts, 0.4 for a question and its answer, and 1 for the same."""
        return min(_UNRELATED + (cosine - self._low) * self._stretch, 1.0)

    def closenesses(self, vector: Vector, others: Vector) -> list[float]:
        """Return a vector's closeness to each row of `others`."""
        scaled = _UNRELATED + (numpy.einsum("ij,j->i", others, vector) - self._low) * self._stretch
        return list(numpy.minimum(scaled, 1.0).tolist())

    def can_read(self, text: str) -> bool:
        """Tell whether the model reads this script. If it knows only English, all Russian or Chinese looks alike."""
        letters = "".join(filter(str.isalpha, text[:_MOST_CHARACTERS]))
        return bool(letters) and (self._is_multilingual or len(_LATIN.findall(letters)) >= 0.7 * len(letters))

    def is_strange(self, text: str) -> bool:
        """Tell whether the model must spell out the words. Such gibberish is a little close to everything."""
        found = re.findall(r"[A-Za-z]+", text[:_MOST_CHARACTERS])
        return self._pieces(" ".join(found)) > _PIECES_PER_WORD * len(found)

    @forks.undivided
    def _pieces(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False).ids)

    @forks.undivided
    def _embed(self, text: str, *, query: bool = False) -> Vector:
        # One text at a time: with 8-bit matrices, a text's vector would depend on the others in its batch.
        ids = numpy.array([self._tokenizer.encode(self._prefixes[query] + text[:_MOST_CHARACTERS]).ids], "i8")
        given = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
        states = self._session.run(None, {each.name: given[each.name] for each in self._session.get_inputs()})[0][0]
        vector = states if states.ndim == 1 else states[0] if self._first_token else states.mean(axis=0)
        return numpy.asarray(vector / (numpy.linalg.norm(vector) or 1), "f4")


def _identity(graph: Path, usage: str) -> str:
    """Digest all that decides a text's vector. Large models keep their weights beside the graph, under its name."""
    digest = hashlib.sha256()
    for path in sorted(graph.parent.glob(f"{graph.name}*")):
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    digest.update(usage.encode())
    return digest.hexdigest()[:16]
