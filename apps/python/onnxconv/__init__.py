"""Converts ONNX models to C++, and calls the compiled code with NumPy arrays."""

from onnxconv._command import build, convert
from onnxconv._errors import Error
from onnxconv._model import Model, Port
from onnxconv._session import InferenceSession, ModelMetadata, NodeArg
from onnxconv._session_options import (
    ExecutionMode,
    GraphOptimizationLevel,
    RunOptions,
    SessionOptions,
    get_available_providers,
    get_device,
    set_default_logger_severity,
)
from onnxconv._state import State

__version__ = "0.1.0"
__all__ = [
    "Error",
    "ExecutionMode",
    "GraphOptimizationLevel",
    "InferenceSession",
    "Model",
    "ModelMetadata",
    "NodeArg",
    "Port",
    "RunOptions",
    "SessionOptions",
    "State",
    "build",
    "convert",
    "get_available_providers",
    "get_device",
    "set_default_logger_severity",
]
