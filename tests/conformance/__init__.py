"""The official ONNX tests, through generated and compiled code."""
