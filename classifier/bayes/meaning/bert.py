"""An ONNX graph for a BERT that is published only as safetensors, so that it runs with no PyTorch.

The graph holds no weights. It points into the safetensors file, which ONNX Runtime maps into memory, so
the vectors of tokens that no text uses are never read. It takes one text, with no padding.
"""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

_OPSET = 20
_IR_VERSION = 9
_HEADER_SIZE_BYTES = 8
_SUPPORTED = {"model_type": "bert", "hidden_act": "gelu", "position_embedding_type": "absolute"}


def build(config: Mapping[str, Any], weights: Path) -> bytes:
    """Give a graph from `input_ids` to each token's vector. Raises ValueError for any other architecture."""
    for key, supported in _SUPPORTED.items():
        if config.get(key, supported) != supported:
            raise ValueError(f"its {key} is {config[key]}, and without an ONNX file that must be {supported}")
    graph = _Graph(weights, config["layer_norm_eps"])
    tokens = _embed(graph, "input_ids")
    for layer in range(config["num_hidden_layers"]):
        name = f"encoder.layer.{layer}"
        attended = _attend(graph, tokens, f"{name}.attention.self", config)
        tokens = _add_back(graph, tokens, attended, f"{name}.attention.output")
        widened = graph.apply("Gelu", graph.dense(tokens, f"{name}.intermediate.dense"))
        tokens = _add_back(graph, tokens, widened, f"{name}.output")
    return graph.finish("input_ids", graph.apply("Unsqueeze", tokens, graph.constant([0])))


class _Graph:
    """Collects nodes. Each method gives the name of its result."""

    def __init__(self, weights: Path, epsilon: float) -> None:
        self._file_name = weights.name
        self._epsilon = epsilon
        self._nodes: list[onnx.NodeProto] = []
        self._tensors: list[TensorProto] = []
        with weights.open("rb") as file:
            header_size = int.from_bytes(file.read(_HEADER_SIZE_BYTES), "little")
            header = json.loads(file.read(min(header_size, weights.stat().st_size)))
        self._stored = {name.removeprefix("bert."): entry for name, entry in header.items()}
        self._data_start = _HEADER_SIZE_BYTES + header_size

    def apply(self, operator: str, *inputs: str, **attributes: Any) -> str:
        result = f"result {len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [result], **attributes))
        return result

    def constant(self, value: Any, dtype: type = np.int64) -> str:
        return self.apply("Constant", value=numpy_helper.from_array(np.array(value, dtype)))

    def weight(self, name: str) -> str:
        entry = self._stored.get(name)
        if entry is None or entry["dtype"] != "F32":
            raise ValueError(f"its weights have no {name} in float32")
        start, end = entry["data_offsets"]
        tensor = TensorProto(
            name=name, data_type=TensorProto.FLOAT, dims=entry["shape"], data_location=TensorProto.EXTERNAL
        )
        place = {"location": self._file_name, "offset": self._data_start + start, "length": end - start}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self._tensors.append(tensor)
        return name

    def dense(self, rows: str, name: str) -> str:
        return self.apply("Gemm", rows, self.weight(f"{name}.weight"), self.weight(f"{name}.bias"), transB=1)

    def normalise(self, rows: str, name: str) -> str:
        scale, shift = self.weight(f"{name}.LayerNorm.weight"), self.weight(f"{name}.LayerNorm.bias")
        return self.apply("LayerNormalization", rows, scale, shift, epsilon=self._epsilon)

    def finish(self, ids: str, output: str) -> bytes:
        inputs = [helper.make_tensor_value_info(ids, TensorProto.INT64, [1, "tokens"])]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "bert", inputs, outputs, self._tensors)
        opsets = [helper.make_opsetid("", _OPSET)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION).SerializeToString()


def _embed(graph: _Graph, batch: str) -> str:
    """Add up the vectors of each token, of its position and of the first sentence."""
    ids = graph.apply("Squeeze", batch, graph.constant([0]))
    positions = graph.apply("Range", graph.constant(0), graph.apply("Size", ids), graph.constant(1))
    rows = {"word": ids, "token_type": graph.constant([0]), "position": positions}
    parts = [
        graph.apply("Gather", graph.weight(f"embeddings.{table}_embeddings.weight"), wanted)
        for table, wanted in rows.items()
    ]
    return graph.normalise(graph.apply("Sum", *parts), "embeddings")


def _attend(graph: _Graph, tokens: str, name: str, config: Mapping[str, Any]) -> str:
    """softmax(Q Kᵀ ÷ √d) V for each head, side by side."""
    width, heads = config["hidden_size"], config["num_attention_heads"]

    def by_head(part: str, axes: list[int]) -> str:
        projected = graph.dense(tokens, f"{name}.{part}")
        split = graph.apply("Reshape", projected, graph.constant([-1, heads, width // heads]))
        return graph.apply("Transpose", split, perm=axes)

    scores = graph.apply("MatMul", by_head("query", [1, 0, 2]), by_head("key", [1, 2, 0]))
    scaled = graph.apply("Div", scores, graph.constant(math.sqrt(width // heads), np.float32))
    mixed = graph.apply("MatMul", graph.apply("Softmax", scaled), by_head("value", [1, 0, 2]))
    by_token = graph.apply("Transpose", mixed, perm=[1, 0, 2])
    return graph.apply("Reshape", by_token, graph.constant([-1, width]))


def _add_back(graph: _Graph, tokens: str, change: str, name: str) -> str:
    return graph.normalise(graph.apply("Add", tokens, graph.dense(change, f"{name}.dense")), name)
