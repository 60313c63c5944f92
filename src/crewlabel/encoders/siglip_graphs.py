"""SigLIP's two transformers as ONNX graphs, from weights named as in transformers."""

import numpy as np

from crewlabel.encoders.graph import Floats, Graph, Weights

WIDTH, SIDE, TOKENS = 768, 224, 64
_DEPTH, _HEAD_WIDTH = 12, 64
_FIRST = np.zeros(1, dtype=np.int64)


def photo_graph(weights: Weights, quantized: bool, by_token: bool) -> bytes:
    """Return a graph from `pixels` (1, 3, 224, 224) to the photo's vector (1, 1, 768)."""
    tower = _Tower(weights, "vision_model", quantized, by_token)
    kernel, bias = tower.parameters("embeddings.patch_embedding")
    grid = tower.op("Conv", "pixels", kernel, bias, strides=list(kernel.shape[2:]))
    tokens = tower.norm(
        tower.encode(tower.op("Transpose", tower.reshape(grid, 1, WIDTH, -1), perm=[0, 2, 1])), "post_layernorm"
    )

    # One learned query attends to all patches.
    packed = (np.split(weights(f"vision_model.head.attention.in_proj_{part}"), 3) for part in ("weight", "bias"))
    probe = tower.op("Identity", weights("vision_model.head.probe"))
    pooled = tower.layer(tower.attend(probe, tokens, list(zip(*packed, strict=True))), "head.attention.out_proj")
    output = tower.op("Add", pooled, tower.mlp(tower.norm(pooled, "head.layernorm"), "head.mlp"))
    return tower.serialize({"pixels": [1, 3, SIDE, SIDE]}, {output: [1, 1, WIDTH]})


def text_graph(weights: Weights) -> bytes:
    """Return a graph from the tokens' embeddings, `tokens` (1, 64, 768), to the text's vector (1, 1, 768)."""
    tower = _Tower(weights, "text_model", quantized=False)
    last = tower.op("Gather", tower.norm(tower.encode("tokens"), "final_layer_norm"), _FIRST + TOKENS - 1, axis=1)
    return tower.serialize({"tokens": [1, TOKENS, WIDTH]}, {tower.layer(last, "head"): [1, 1, WIDTH]})


class _Tower(Graph):
    """The layers that both transformers are made of. Each method adds nodes, and returns its output's name."""

    def __init__(self, weights: Weights, prefix: str, quantized: bool, by_token: bool = False) -> None:
        super().__init__(lambda name: weights(f"{prefix}.{name}"), 1e-6, quantized, by_token)

    def encode(self, tokens: str) -> str:
        x = self.op("Add", tokens, self.weight("embeddings.position_embedding.weight"))
        for layer in (f"encoder.layers.{number}" for number in range(_DEPTH)):
            normed = self.norm(x, f"{layer}.layer_norm1")
            attended = self.attend(
                normed, normed, [self.parameters(f"{layer}.self_attn.{role}_proj") for role in "qkv"]
            )
            x = self.op("Add", x, self.layer(attended, f"{layer}.self_attn.out_proj"))
            x = self.op("Add", x, self.mlp(self.norm(x, f"{layer}.layer_norm2"), f"{layer}.mlp"))
        return x

    def attend(self, query_tokens: str, context: str, projections: list[tuple[Floats, Floats]]) -> str:
        """`projections` has the weight and bias for the queries, the keys and the values."""
        query, key, value = projections
        scaled = (part / np.float32(np.sqrt(_HEAD_WIDTH)) for part in query)
        linear = self.linear
        queries, keys, values = linear(query_tokens, *scaled), linear(context, *key), linear(context, *value)
        return self.attention(queries, keys, values, WIDTH, _HEAD_WIDTH)

    def mlp(self, x: str, name: str) -> str:
        return self.layer(self.op("Gelu", self.layer(x, f"{name}.fc1"), approximate="tanh"), f"{name}.fc2")
