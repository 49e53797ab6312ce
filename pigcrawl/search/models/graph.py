"""Building an ONNX graph from the layers of a transformer. So a model runs as it is published, without PyTorch."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from pigcrawl.search.models.runtime import Array, Session
from pigcrawl.search.models.weights import Weights

# The first set of operators that has `Attention`, and the file format that goes with it.
_OPERATORS, _FORMAT = 23, 11


class Graph:
    """A network under construction, for one text or picture at a time.

    A value is a matrix with a row for each token, and is known by its name. Each method adds a layer, and returns the
    name of its output. A `layer` is what the names of that layer's weights begin with.
    """

    #: The name of the network's input.
    INPUT = "rows"

    def __init__(self, weights: Weights, config: dict[str, Any]) -> None:
        """`config` has `num_attention_heads`, `layer_norm_eps` and `hidden_act`, as in a model's `config.json`."""
        self._weights, self._config = weights, config
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []
        self._matrices: dict[str, Array] = {}

    def op(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(operator, names, [output := f"value{len(self._nodes)}"], **attributes))
        return output

    def linear(self, rows: str | Array, layer: str) -> str:
        bias = [self._weights[f"{layer}.bias"]] if f"{layer}.bias" in self._weights else []
        matrix = self._weights[f"{layer}.weight"]
        return self.op("Gemm", rows, matrix.reshape(len(matrix), -1), *bias, transB=1)

    def norm(self, rows: str, layer: str) -> str:
        scale, bias = self._weights[f"{layer}.weight"], self._weights[f"{layer}.bias"]
        return self.op("LayerNormalization", rows, scale, bias, epsilon=float(self._config["layer_norm_eps"]))

    def attention(self, query: str, key: str, value: str, *, is_causal: bool = False) -> str:
        heads, batch = self._config["num_attention_heads"], np.array([0])
        inputs = [self.op("Unsqueeze", each, batch) for each in (query, key, value)]
        mixed = self.op("Attention", *inputs, q_num_heads=heads, kv_num_heads=heads, is_causal=int(is_causal))
        return self.op("Squeeze", mixed, batch)

    def feed_forward(self, rows: str, first: str, second: str) -> str:
        wide = self.linear(rows, first)
        match self._config["hidden_act"]:
            case "gelu":
                active = self.op("Gelu", wide)
            case "gelu_pytorch_tanh" | "gelu_new":
                active = self.op("Gelu", wide, approximate="tanh")
            case "quick_gelu":
                active = self.op("Mul", wide, self.op("Sigmoid", self.op("Mul", wide, np.array(1.702, np.float32))))
            case other:
                raise ValueError(f"its activation {other} is not supported")
        return self.linear(active, second)

    def row(self, rows: str, number: int) -> str:
        return self.op("Gather", rows, np.array([number]))

    def session(self, output: str) -> Session:
        ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None])] for name in (self.INPUT, output)]
        graph = helper.make_graph(self._nodes, "network", ends[0], ends[1], self._constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", _OPERATORS)], ir_version=_FORMAT)
        return Session(model.SerializeToString(), self._matrices)

    def _constant(self, array: Array) -> str:
        name = f"constant{len(self._constants)}"
        if array.ndim < 2:
            self._constants.append(numpy_helper.from_array(array, name))
            return name
        # Matrices are handed over apart from the graph, which saves two copies and lifts its limit of 2 GB.
        tensor = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=array.shape)
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value=name)
        self._constants.append(tensor)
        self._matrices[name] = np.ascontiguousarray(array)
        return name
