"""Times the generated code beside ONNX Runtime."""
