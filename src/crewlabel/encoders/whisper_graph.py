"""Whisper's encoder as an ONNX graph, from weights named as in transformers."""

import numpy as np

from crewlabel.encoders.graph import Graph, Weights

_HEAD_WIDTH = 64


def build_graph(tensor: Weights, depth: int, quantized: bool) -> bytes:
    """Return a graph from `spectrogram` (1, 80, frames), of at most 3,000 frames, to (1, frames / 2, width)."""
    graph = Graph(lambda name: tensor(f"model.encoder.{name}"), 1e-5, quantized)
    positions = graph.weight("embed_positions.weight")
    width = positions.shape[1]
    x = graph.op("Gelu", graph.op("Conv", "spectrogram", *graph.parameters("conv1"), pads=[1, 1]))
    x = graph.op("Gelu", graph.op("Conv", x, *graph.parameters("conv2"), pads=[1, 1], strides=[2]))
    x = graph.op("Transpose", x, perm=[0, 2, 1])
    x = graph.op("Add", x, graph.op("Slice", positions, np.zeros(1, np.int64), graph.op("Shape", x, start=1, end=2)))
    for layer in (f"layers.{number}" for number in range(depth)):
        normed = graph.norm(x, f"{layer}.self_attn_layer_norm")
        queries = graph.layer(normed, f"{layer}.self_attn.q_proj", _HEAD_WIDTH**-0.5)
        keys = graph.linear(normed, graph.weight(f"{layer}.self_attn.k_proj.weight"), np.zeros(width, np.float32))
        values = graph.layer(normed, f"{layer}.self_attn.v_proj")
        attended = graph.attention(queries, keys, values, width, _HEAD_WIDTH)
        x = graph.op("Add", x, graph.layer(attended, f"{layer}.self_attn.out_proj"))
        hidden = graph.op("Gelu", graph.layer(graph.norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1"))
        x = graph.op("Add", x, graph.layer(hidden, f"{layer}.fc2"))
    return graph.serialize({"spectrogram": [1, 80, None]}, {graph.norm(x, "layer_norm"): [1, None, width]})
