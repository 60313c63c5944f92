"""The layers of BERT and MPNet as an ONNX graph, from weights named as in transformers."""

import numpy as np

from crewlabel.encoders.graph import Graph
from crewlabel.encoders.text_models import TextCheckpoint

# The names of the queries, keys, values, output and norm of a layer's attention.
_BERT = ("self.query", "self.key", "self.value", "output.dense", "output.LayerNorm")
_MPNET = ("attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm")
_POSITIONS = 512


def build_graph(model: TextCheckpoint, quantized: bool, by_token: bool) -> bytes:
    """Return a graph from `tokens` (texts, tokens, width) to the last layer's output of the same shape.

    The input is the sum of the embeddings. Those are looked up outside, since their table is most of the model.
    """
    graph = Graph(model.weights().get_tensor, model.epsilon, quantized, by_token)
    width, head_width, names = model.width, model.width // model.heads, _MPNET if model.is_mpnet else _BERT
    x = graph.norm("tokens", "embeddings.LayerNorm")
    bias = _distance_bias(graph) if model.is_mpnet else None
    for layer in (f"encoder.layer.{number}" for number in range(model.depth)):
        query, key, value, output, norm = (f"{layer}.attention.{part}" for part in names)
        queries = graph.layer(x, query, head_width**-0.5)
        mixed = graph.attention(queries, graph.layer(x, key), graph.layer(x, value), width, head_width, bias)
        x = graph.norm(graph.op("Add", x, graph.layer(mixed, output)), norm)
        hidden = graph.op("Gelu", graph.layer(x, f"{layer}.intermediate.dense"))
        x = graph.norm(graph.op("Add", x, graph.layer(hidden, f"{layer}.output.dense")), f"{layer}.output.LayerNorm")
    return graph.serialize({"tokens": [None, None, width]}, {x: [None, None, width]})


def _distance_bias(graph: Graph) -> str:
    """Add what MPNet adds to each head's scores for the distance between two tokens, (heads, tokens, tokens)."""
    ahead = np.arange(1 - _POSITIONS, _POSITIONS)  # of the key, from the query
    # Each direction has 16 buckets: one for each distance below 8, and then two for each doubling.
    distance = np.abs(ahead)
    far = np.minimum(8 + 2 * np.log2(np.maximum(distance, 8) / 8), 15).astype(np.int64)
    buckets = np.where(distance < 8, distance, far) + 16 * (ahead > 0)
    table = graph.weight("encoder.relative_attention_bias.weight")[buckets].T
    length = graph.op("Gather", graph.op("Shape", "tokens"), np.array(1))
    places = graph.op("Range", np.array(0), length, np.array(1))
    offsets = graph.op("Sub", graph.op("Add", places, np.array(_POSITIONS - 1)), graph.reshape(places, -1, 1))
    return graph.op("Gather", table, offsets, axis=1)
