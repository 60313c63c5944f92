"""BERT's layers as an ONNX graph, from weights named as in transformers."""

from crewlabel.encoders.graph import Graph, Weights


def build_graph(weight: Weights, depth: int, heads: int, epsilon: float, quantized: bool) -> bytes:
    """Return a graph from `tokens` (1, tokens, width) to the last layer's output of the same shape.

    The input is the sum of the embeddings. Those are looked up outside, since their table is most of the model.
    """
    graph = Graph(weight, epsilon, quantized)
    width = len(weight("embeddings.LayerNorm.bias"))
    x = graph.norm("tokens", "embeddings.LayerNorm")
    for layer in (f"encoder.layer.{number}" for number in range(depth)):
        queries = graph.layer(x, f"{layer}.attention.self.query", (width // heads) ** -0.5)
        keys, values = graph.layer(x, f"{layer}.attention.self.key"), graph.layer(x, f"{layer}.attention.self.value")
        mixed = graph.attention(queries, keys, values, width, width // heads)
        attended = graph.layer(mixed, f"{layer}.attention.output.dense")
        x = graph.norm(graph.op("Add", x, attended), f"{layer}.attention.output.LayerNorm")
        hidden = graph.op("Gelu", graph.layer(x, f"{layer}.intermediate.dense"))
        x = graph.norm(graph.op("Add", x, graph.layer(hidden, f"{layer}.output.dense")), f"{layer}.output.LayerNorm")
    return graph.serialize({"tokens": [1, None, width]}, {x: [1, None, width]})
