"""Random models, whose results are compared with those of other implementations of ONNX."""
