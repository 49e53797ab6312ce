"""ONNX Runtime, set up to keep to this machine."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

# Unless this is set before it loads, ONNX Runtime reports to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

Array = np.typing.NDArray[Any]


class Session:
    """A loaded network. Call it with its inputs by name to get its first output. Unknown inputs are ignored."""

    def __init__(self, model: Path | bytes, weights: Mapping[str, Array] | None = None) -> None:
        """`weights` are those that the model names and does not hold."""
        options = onnxruntime.SessionOptions()
        # Threads that spin while they wait would starve a crawl that runs beside them.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if weights:
            values = [onnxruntime.OrtValue.ortvalue_from_numpy(each) for each in weights.values()]
            options.add_external_initializers(list(weights), values)
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def __call__(self, **known: Array) -> Array:
        inputs = {each.name: known[each.name] for each in self._session.get_inputs()}
        return np.asarray(self._session.run(None, inputs)[0])


def unit(vector: Array) -> Array:
    return np.asarray(vector / np.linalg.norm(vector), np.float32)
