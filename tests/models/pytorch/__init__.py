"""Exports from PyTorch. This package runs in the environment of `./dev exec-export`."""

# When it folds batch norms, onnxscript 0.5 gives one bias to all convolutions of the same input.
BROKEN_BY_OPTIMIZER = {"resnet18", "resnet50"}
