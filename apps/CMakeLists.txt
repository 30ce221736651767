# The onnxconv command.
