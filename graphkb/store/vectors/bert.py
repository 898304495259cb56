"""Turns a BERT model's published weights into an ONNX graph with 8-bit matrices, so that no torch is needed."""

import json
from pathlib import Path
from typing import Any

import numpy
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

_RUNTIME = "com.microsoft"  # onnxruntime's own fused operators
_STEPS = 63  # with the full 127, x86 processors without VNNI overflow as they multiply


def convert(weights_file: Path, config_file: Path) -> bytes:
    """Return an ONNX graph that takes `input_ids`, without padding, and gives each token's last hidden state."""
    config = json.loads(config_file.read_bytes())
    shape = (config.get("model_type"), config.get("hidden_act"), config.get("position_embedding_type", "absolute"))
    if shape != ("bert", "gelu", "absolute"):
        raise ValueError("only BERT models can be converted; give one that has a model.onnx")
    weights = {name.removeprefix("bert."): value.astype("f4") for name, value in load_file(weights_file).items()}
    graph = _Graph(weights, config["layer_norm_eps"])
    state = graph.embedded("input_ids")
    for layer in (f"encoder.layer.{number}" for number in range(config["num_hidden_layers"])):
        parts = [graph.linear(state, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = graph.add("MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=config["num_attention_heads"])
        state = graph.merged(state, attended, f"{layer}.attention.output")
        widened = graph.add("Gelu", graph.linear(state, f"{layer}.intermediate.dense"), domain=_RUNTIME)
        state = graph.merged(state, widened, f"{layer}.output")
    made = helper.make_graph(
        graph.nodes,
        "bert",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info(state, TensorProto.FLOAT, ["texts", "tokens", config["hidden_size"]])],
        graph.constants,
    )
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
    return bytes(helper.make_model(made, opset_imports=versions, ir_version=8).SerializeToString())


def _quantised(matrix: NDArray[Any], steps: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return each row as small integers, and its scale."""
    scales = numpy.maximum(abs(matrix).max(axis=1, keepdims=True), 1e-12) / steps
    return numpy.rint(matrix / scales).astype("i1"), scales.astype("f4")


class _Graph:
    def __init__(self, weights: dict[str, NDArray[Any]], epsilon: float) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._weights, self._epsilon = weights, epsilon

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"value{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def embedded(self, tokens: str) -> str:
        table, scales = _quantised(self._weights["embeddings.word_embeddings.weight"], 127)
        rounded = self.add("Cast", self.add("Gather", table, tokens), to=TensorProto.FLOAT)
        words = self.add("Mul", rounded, self.add("Gather", scales, tokens))
        places = self._weights["embeddings.position_embeddings.weight"]
        places = places + self._weights["embeddings.token_type_embeddings.weight"][0]
        used = self.add("Slice", places, numpy.zeros(1, "i8"), self.add("Shape", tokens, start=1))
        return self._normalised(self.add("Add", words, used), "embeddings")

    def linear(self, value: str, name: str) -> str:
        matrix, scales = _quantised(self._weights[f"{name}.weight"], _STEPS)
        bias = self._weights[f"{name}.bias"]
        return self.add("DynamicQuantizeMatMul", value, matrix.T.copy(), scales.ravel(), "", bias, domain=_RUNTIME)

    def merged(self, earlier: str, value: str, name: str) -> str:
        return self._normalised(self.add("Add", earlier, self.linear(value, f"{name}.dense")), name)

    def _normalised(self, value: str, name: str) -> str:
        scale, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self.add("LayerNormalization", value, scale, bias, epsilon=self._epsilon)

    def _constant(self, value: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)
