"""Exports from PyTorch. This package runs in the environment of `./dev exec-export`."""
