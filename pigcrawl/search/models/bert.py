"""The BERT family of text networks, to which most sentence embedding models belong."""

from typing import Any

from pigcrawl.search.models.graph import Graph
from pigcrawl.search.models.runtime import Array
from pigcrawl.search.models.weights import Weights

_KINDS = ("bert", "roberta", "xlm-roberta")


class Bert:
    """A network that is called as its ONNX export is, and gives a row for each token of one text."""

    def __init__(self, weights: Weights, config: dict[str, Any]) -> None:
        kind, positions = config.get("model_type"), config.get("position_embedding_type", "absolute")
        if kind not in _KINDS or positions != "absolute":
            raise ValueError(f"a model of the type {kind} needs an ONNX export, unlike {', '.join(_KINDS)}")
        self._weights = weights
        # RoBERTa numbers its positions from after its padding token.
        self._first = 0 if kind == "bert" else config["pad_token_id"] + 1
        graph = Graph(weights, config)
        rows = graph.norm(graph.INPUT, "embeddings.LayerNorm")
        for layer in (f"encoder.layer.{number}" for number in range(config["num_hidden_layers"])):
            parts = [graph.linear(rows, f"{layer}.attention.self.{name}") for name in ("query", "key", "value")]
            mixed = graph.linear(graph.attention(*parts), f"{layer}.attention.output.dense")
            rows = graph.norm(graph.op("Add", rows, mixed), f"{layer}.attention.output.LayerNorm")
            fed = graph.feed_forward(rows, f"{layer}.intermediate.dense", f"{layer}.output.dense")
            rows = graph.norm(graph.op("Add", rows, fed), f"{layer}.output.LayerNorm")
        self._session = graph.session(rows)

    def __call__(self, **known: Array) -> Array:
        [ids] = known["input_ids"].tolist()
        tables = {"word": ids, "position": range(self._first, self._first + len(ids)), "token_type": [0] * len(ids)}
        words, positions, types = (
            self._weights.rows(f"embeddings.{name}_embeddings.weight", numbers) for name, numbers in tables.items()
        )
        return self._session(rows=words + positions + types)[None]
