"""Converts ONNX models to C++, and calls the compiled code with NumPy arrays."""

from onnxconv._command import build, convert
from onnxconv._errors import Error
from onnxconv._model import Model, Port
from onnxconv._state import State

__all__ = ["Error", "Model", "Port", "State", "build", "convert"]
