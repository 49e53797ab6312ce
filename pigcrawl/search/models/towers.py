"""The two networks of a SigLIP or CLIP model. One reads a text and one a picture, and their vectors can be compared."""

import itertools
from typing import Any

import numpy as np

from pigcrawl.search.models.graph import Graph
from pigcrawl.search.models.runtime import Array
from pigcrawl.search.models.weights import Weights

#: By `model_type`, the values that a `config.json` may leave out.
DEFAULTS: dict[str, dict[str, Any]] = {
    "siglip": {"hidden_act": "gelu_pytorch_tanh", "layer_norm_eps": 1e-6, "num_attention_heads": 12},
    "clip": {"hidden_act": "quick_gelu", "layer_norm_eps": 1e-5, "num_attention_heads": 12},
}
_CLIP_TEXT_HEADS = 8
_POSITIONS = "{}_model.embeddings.position_embedding.weight"


class TextTower:
    """The text network. Call it with the ids of the tokens: the last one speaks for the text."""

    def __init__(self, weights: Weights, config: dict[str, Any]) -> None:
        is_clip = config["model_type"] == "clip"
        heads = {"num_attention_heads": _CLIP_TEXT_HEADS} if is_clip else {}
        graph = Graph(weights, DEFAULTS[config["model_type"]] | heads | config.get("text_config", {}))
        rows = _layers(graph, weights, graph.INPUT, "text_model", is_causal=is_clip)
        last = graph.norm(graph.row(rows, -1), "text_model.final_layer_norm")
        self._session = graph.session(graph.linear(last, "text_projection" if is_clip else "text_model.head"))
        self._weights, self._positions = weights, weights[_POSITIONS.format("text")]
        #: The most tokens that it takes.
        self.length = len(self._positions)

    def __call__(self, ids: list[int]) -> Array:
        tokens = self._weights.rows("text_model.embeddings.token_embedding.weight", ids)
        return np.ravel(self._session(rows=tokens + self._positions[: len(ids)]))


class PictureTower:
    """The picture network. Call it with normalised pixels, by row, column and colour."""

    def __init__(self, weights: Weights, config: dict[str, Any]) -> None:
        graph = Graph(weights, DEFAULTS[config["model_type"]] | config.get("vision_config", {}))
        patches, positions = "vision_model.embeddings.patch_embedding", weights[_POSITIONS.format("vision")]
        self._patch = weights.shape(f"{patches}.weight")[-1]
        rows = graph.linear(graph.INPUT, patches)
        if config["model_type"] == "clip":
            rows = graph.op("Concat", weights["vision_model.embeddings.class_embedding"][None], rows, axis=0)
            # The misspelling is in the published weights.
            rows = graph.norm(graph.op("Add", rows, positions), "vision_model.pre_layrnorm")
            first = graph.row(_layers(graph, weights, rows, "vision_model"), 0)
            vector = graph.linear(graph.norm(first, "vision_model.post_layernorm"), "visual_projection")
        else:
            rows = _layers(graph, weights, graph.op("Add", rows, positions), "vision_model")
            vector = _pooled(graph, weights, graph.norm(rows, "vision_model.post_layernorm"), "vision_model.head")
        self._session = graph.session(vector)

    def __call__(self, pixels: Array) -> Array:
        size, count = self._patch, len(pixels) // self._patch
        grid = pixels[: count * size, : count * size].reshape(count, size, count, size, 3)
        return np.ravel(self._session(rows=grid.transpose(0, 2, 4, 1, 3).reshape(count * count, -1)))


def _layers(graph: Graph, weights: Weights, rows: str, tower: str, *, is_causal: bool = False) -> str:
    names = (f"{tower}.encoder.layers.{number}" for number in itertools.count())
    for layer in itertools.takewhile(lambda name: f"{name}.layer_norm1.weight" in weights, names):
        normal = graph.norm(rows, f"{layer}.layer_norm1")
        parts = [graph.linear(normal, f"{layer}.self_attn.{name}_proj") for name in "qkv"]
        mixed = graph.linear(graph.attention(*parts, is_causal=is_causal), f"{layer}.self_attn.out_proj")
        rows = _fed(graph, graph.op("Add", rows, mixed), f"{layer}.layer_norm2", f"{layer}.mlp")
    return rows


def _pooled(graph: Graph, weights: Weights, rows: str, head: str) -> str:
    """SigLIP's one row for a picture: a learnt query attends to all of its patches."""
    matrices, biases = (np.split(weights[f"{head}.attention.in_proj_{name}"], 3) for name in ("weight", "bias"))
    inputs: list[str | Array] = [weights[f"{head}.probe"][0], rows, rows]
    parts = [graph.op("Gemm", *each, transB=1) for each in zip(inputs, matrices, biases, strict=True)]
    mixed = graph.linear(graph.attention(*parts), f"{head}.attention.out_proj")
    return _fed(graph, mixed, f"{head}.layernorm", f"{head}.mlp")


def _fed(graph: Graph, rows: str, norm: str, mlp: str) -> str:
    return graph.op("Add", rows, graph.feed_forward(graph.norm(rows, norm), f"{mlp}.fc1", f"{mlp}.fc2"))
