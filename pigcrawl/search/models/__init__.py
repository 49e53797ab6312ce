"""Finding and running neural models, on ONNX Runtime. Its modules need the extra `semantic` or `visual`."""
