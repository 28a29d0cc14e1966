"""Builds an int8 ONNX graph from the weights of a BERT encoder, so that no PyTorch is needed.

The graph takes one unpadded sequence. That needs no attention mask, wastes no work on padding, and makes a
text's result independent of its batch, which dynamic quantisation would otherwise not be.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

Weights = NDArray[np.float32]
_FUSED = "com.microsoft"
# Seven bits: with eight, sums saturate on x86 processors without VNNI.
_WEIGHT_RANGE = 63


class _Graph:
    def __init__(self, weight: Callable[[str], Weights], config: dict[str, Any], quantise: bool) -> None:
        self.weight = weight
        self.config = config
        self.quantise = quantise
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: Any) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def dense(self, x: str, name: str) -> str:
        matrix, bias = self.weight(f"{name}.weight"), self.constant(self.weight(f"{name}.bias"))
        if not self.quantise:
            return self.add("Add", self.add("MatMul", x, self.constant(matrix.T)), bias)
        values, scales = _quantise_rows(matrix, _WEIGHT_RANGE)
        operands = self.constant(values.T), self.constant(scales.ravel()), "", bias
        return self.add("DynamicQuantizeMatMul", x, *operands, domain=_FUSED)

    def normalise(self, x: str, residual: str, name: str) -> str:
        gain, bias = (self.constant(self.weight(f"{name}.LayerNorm.{part}")) for part in ("weight", "bias"))
        # The fused SkipLayerNormalization is six times slower than these two on a processor.
        summed = self.add("Add", x, residual)
        return self.add("LayerNormalization", summed, gain, bias, epsilon=self.config["layer_norm_eps"])

    def look_up(self, name: str, ids: str) -> str:
        table = self.weight(f"embeddings.{name}_embeddings.weight")
        if not self.quantise or name != "word":
            return self.add("Gather", self.constant(table), ids)
        values, scales = _quantise_rows(table, 127)
        rows = self.add("Cast", self.add("Gather", self.constant(values), ids), to=TensorProto.FLOAT)
        return self.add("Mul", rows, self.add("Gather", self.constant(scales), ids))

    def layer(self, x: str, name: str, first_token_only: bool) -> str:
        kept = self.add("Gather", x, self.constant(np.zeros(1, np.int64)), axis=1) if first_token_only else x
        query = self.dense(kept, f"{name}.attention.self.query")
        key, value = (self.dense(x, f"{name}.attention.self.{part}") for part in ("key", "value"))
        heads = self.config["num_attention_heads"]
        attended = self.add("MultiHeadAttention", query, key, value, num_heads=heads, domain=_FUSED)
        x = self.normalise(self.dense(attended, f"{name}.attention.output.dense"), kept, f"{name}.attention.output")
        inner = self.add("Gelu", self.dense(x, f"{name}.intermediate.dense"), domain=_FUSED)
        return self.normalise(self.dense(inner, f"{name}.output.dense"), x, f"{name}.output")

    def encoder(self, classifier: bool) -> str:
        placed = self.add("Add", self.look_up("position", "position_ids"), self.look_up("token_type", "token_type_ids"))
        x = self.normalise(self.look_up("word", "input_ids"), placed, "embeddings")
        layers = self.config["num_hidden_layers"]
        for number in range(layers):
            # A classifier reads the first token alone, so its last layer need not compute the others.
            x = self.layer(x, f"encoder.layer.{number}", first_token_only=classifier and number == layers - 1)
        if not classifier:
            return x
        self.quantise = False
        return self.dense(self.add("Tanh", self.dense(x, "pooler.dense")), "classifier")


def _quantise_rows(matrix: Weights, limit: int) -> tuple[NDArray[np.int8], Weights]:
    scales = np.maximum(np.abs(matrix).max(axis=1, keepdims=True), 1e-12) / limit
    return np.rint(matrix / scales).astype(np.int8), scales.astype(np.float32)


def build(weights_file: Path, config: dict[str, Any], *, quantise: bool = True) -> bytes:
    """The serialised graph. It returns token states, or logits where the weights include a classifier."""
    with safe_open(weights_file, "np") as tensors:
        names = {name.removeprefix("bert."): name for name in tensors.keys()}  # noqa: SIM118 - not a mapping
        graph = _Graph(lambda name: tensors.get_tensor(names[name]).astype(np.float32), config, quantise)
        output = graph.encoder(classifier="classifier.weight" in names)
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
        for name in ("input_ids", "token_type_ids", "position_ids")
    ]
    outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "bert", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
        ir_version=8,
    )
    serialised: bytes = model.SerializeToString()
    return serialised
