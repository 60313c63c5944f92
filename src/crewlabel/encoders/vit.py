"""DINOv2's vision transformer as an ONNX graph, from weights named as in transformers."""

import math
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from crewlabel.encoders.graph import Floats, Graph

_HEAD_WIDTH = 64


def build_graph(weights: Path, side: int, quantized: bool) -> bytes:
    """Return a graph from `pixels` (1, 3, side, side) to the class token after the last layer norm (1, 1, width).

    It takes one photo, because int8 scales are found per input: in a batch they would tie photos together.
    """
    return _Transformer(load_file(weights), quantized).build(side)


class _Transformer(Graph):
    def __init__(self, weights: dict[str, Floats], quantized: bool) -> None:
        super().__init__(weights.__getitem__, 1e-6, quantized)
        self.weights, self.width = weights, weights["embeddings.cls_token"].shape[-1]

    def build(self, side: int) -> bytes:
        depth = sum(name.endswith("norm1.weight") for name in self.weights)
        x = self._embed("pixels", side)
        for layer in range(depth):
            x = self._block(x, f"encoder.layer.{layer}", is_last=layer == depth - 1)
        output = self.norm(x, "layernorm")
        return self.serialize({"pixels": [1, 3, side, side]}, {output: [1, 1, self.width]})

    def _embed(self, pixels: str, side: int) -> str:
        """Add the embedding: the class token, then one token for each patch, with their positions added."""
        kernel, bias = self.parameters("embeddings.patch_embeddings.projection")
        patch = kernel.shape[-1]
        positions = self.weights["embeddings.position_embeddings"]
        grid = self.op("Conv", pixels, kernel, bias, strides=[patch, patch])
        grid = self.op("Add", grid, self._resize_positions(positions[0, 1:], side // patch))
        patches = self.op("Transpose", self.reshape(grid, 1, self.width, -1), perm=[0, 2, 1])
        return self.op("Concat", self.weights["embeddings.cls_token"] + positions[:, :1], patches, axis=1)

    def _resize_positions(self, positions: Floats, cells: int) -> str:
        """Add the position embeddings, resized from the finer grid that the model was trained on.

        ONNX's cubic defaults are those of PyTorch's bicubic.
        """
        trained = math.isqrt(len(positions))
        grid = positions.T.reshape(1, self.width, trained, trained)
        size = np.array([1, self.width, cells, cells], dtype=np.int64)
        return self.op("Resize", grid, "", "", size, mode="cubic")

    def _block(self, x: str, name: str, is_last: bool) -> str:
        """Add one transformer block: x ← x + λ₁ attention(norm(x)), then x ← x + λ₂ mlp(norm(x))."""
        query_tokens = context = self.norm(x, f"{name}.norm1")
        if is_last:
            # Only the class token is read afterwards, so the patches need no update.
            x, query_tokens = (self.op("Gather", y, np.zeros(1, dtype=np.int64), axis=1) for y in (x, context))
        first, second = (self.weights[f"{name}.layer_scale{i}.lambda1"] for i in (1, 2))
        attended = self._attend(query_tokens, context, f"{name}.attention.attention")
        x = self.op("Add", x, self.layer(attended, f"{name}.attention.output.dense", first))
        hidden = self.op("Gelu", self.layer(self.norm(x, f"{name}.norm2"), f"{name}.mlp.fc1"))
        return self.op("Add", x, self.layer(hidden, f"{name}.mlp.fc2", second))

    def _attend(self, query_tokens: str, context: str, name: str) -> str:
        """Add multi-head attention: softmax(Q Kᵀ / √d) V for each head."""
        queries = self.layer(query_tokens, f"{name}.query", _HEAD_WIDTH**-0.5)
        keys, values = self.layer(context, f"{name}.key"), self.layer(context, f"{name}.value")
        return self.attention(queries, keys, values, self.width, _HEAD_WIDTH)
