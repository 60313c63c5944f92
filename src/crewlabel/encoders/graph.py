"""A small vocabulary for writing ONNX graphs, in float32 or with int8 weights."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

Floats = NDArray[np.float32]
Weights = Callable[[str], Floats]  # reads one tensor by its name

# x86 processors without VNNI add pairs of uint8 × int8 products in 16 bits. Weights of 7 bits cannot
# overflow that sum, so all processors compute the same integers.
_LARGEST_WEIGHT = 63
_ONE, _ZERO = np.array(1, np.float32), np.array(128, np.uint8)  # a scale, and the uint8 that stands for 0
_RUNTIME_DOMAIN = "com.microsoft"  # of ONNX Runtime's own operators
# Fixed versions, since the newest that onnx writes is often ahead of what the runtime reads.
OPSETS, IR_VERSION = {"": 20, _RUNTIME_DOMAIN: 1}, 9


class Graph:
    """An ONNX graph under construction. A value in the graph is known by its name. `epsilon` is the layer norms'.

    If it is `quantized`, a layer's input is rounded with one scale, or with one for each token if `by_token`.
    That is slower, but a few tokens with huge values then cannot blur the others, nor one input the rest of its batch.
    """

    def __init__(self, weight: Weights, epsilon: float, quantized: bool, by_token: bool = False) -> None:
        self.weight, self._epsilon, self._quantized = weight, epsilon, quantized
        self._by_token = by_token
        self._rounded: dict[str, tuple[str, str]] = {}  # a value's integers, and each token's scale
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Add a node with one output, and return the output's name. Arrays among its inputs become constants."""
        output = f"{kind}_{len(self._nodes)}"
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def reshape(self, x: str, *shape: int) -> str:
        """Add a node that gives `x` this shape, in which 0 keeps a length, and return its output."""
        return self.op("Reshape", x, np.array(shape, dtype=np.int64))

    def linear(self, x: str, weight: Floats, bias: Floats) -> str:
        """Add the layer x Wᵀ + b, with W of shape (outputs, inputs), and return its output."""
        product = self._int8_product(x, weight.T) if self._quantized else self.op("MatMul", x, weight.T)
        return self.op("Add", product, bias)

    def parameters(self, name: str) -> tuple[Floats, Floats]:
        """Return the weight and the bias of the layer with this name."""
        return self.weight(f"{name}.weight"), self.weight(f"{name}.bias")

    def layer(self, x: str, name: str, scale: Floats | float = 1.0) -> str:
        """Add the linear layer with this name, with a constant scale of its outputs folded into the weights."""
        (weight, bias), factors = self.parameters(name), np.asarray(scale, dtype=np.float32)
        return self.linear(x, weight * factors.reshape(-1, 1), bias * factors)

    def norm(self, x: str, name: str) -> str:
        """Add the layer norm with this name."""
        return self.op("LayerNormalization", x, *self.parameters(name), epsilon=self._epsilon)

    def attention(
        self, queries: str, keys: str, values: str, width: int, head_width: int, bias: str | None = None
    ) -> str:
        """Add multi-head attention, softmax(Q Kᵀ + bias) V for each head, on tokens of shape (batch, tokens, width)."""

        def heads(x: str, order: list[int]) -> str:
            return self.op("Transpose", self.reshape(x, 0, -1, width // head_width, head_width), perm=order)

        scores = self.op("MatMul", heads(queries, [0, 2, 1, 3]), heads(keys, [0, 2, 3, 1]))
        weights = self.op("Softmax", self.op("Add", scores, bias) if bias else scores)
        mixed = self.op("MatMul", weights, heads(values, [0, 2, 1, 3]))
        return self.reshape(self.op("Transpose", mixed, perm=[0, 2, 1, 3]), 0, -1, width)

    def serialize(self, inputs: dict[str, list[int | None]], outputs: dict[str, list[int | None]]) -> bytes:
        """Return the bytes of the model file, given the names and shapes of its float32 inputs and outputs.

        None in a shape stands for any length.
        """
        ends = [
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in end.items()]
            for end in (inputs, outputs)
        ]
        graph = helper.make_graph(self._nodes, "encoder", ends[0], ends[1], self._constants)
        opsets = [helper.make_opsetid(*own) for own in OPSETS.items()]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        return bytes(model.SerializeToString())

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(value, name))
        return name

    def _int8_product(self, x: str, matrix: Floats) -> str:
        """Add the product x M in integers. M has a scale for each column, and x one that is found at run time."""
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / _LARGEST_WEIGHT
        integers = np.round(matrix / scales).astype(np.int8)
        if self._by_token:
            rounded, steps = self._rounded_by_token(x)
            product = self.op("MatMulIntegerToFloat", rounded, integers, _ONE, scales, _ZERO, domain=_RUNTIME_DOMAIN)
            return self.op("Mul", product, steps)
        x_integers, x_scale, x_zero = (f"{part}_{len(self._nodes)}" for part in ("uint8", "scale", "zero"))
        self._nodes.append(helper.make_node("DynamicQuantizeLinear", [x], [x_integers, x_scale, x_zero]))
        product = self.op("MatMulInteger", x_integers, integers, x_zero)
        return self.op("Mul", self.op("Cast", product, to=TensorProto.FLOAT), self.op("Mul", x_scale, scales))

    def _rounded_by_token(self, x: str) -> tuple[str, str]:
        if x not in self._rounded:
            last = np.array([-1], dtype=np.int64)
            lowest = self.op("Neg", self.op("ReduceMin", x, last))
            largest = self.op("Max", self.op("ReduceMax", x, last), lowest, np.array(1e-12, np.float32))
            steps = self.op("Div", largest, np.array(127, np.float32))
            # The runtime rounds along an axis in one pass, twice as fast as dividing first.
            listed = self.reshape(steps, -1)
            zeros = self.op("Expand", _ZERO, self.op("Shape", listed))
            rows = self.op("QuantizeLinear", self.op("Flatten", x, axis=-1), listed, zeros, axis=0)
            self._rounded[x] = self.op("Reshape", rows, self.op("Shape", x)), steps
        return self._rounded[x]
