"""A case is one node, with the way to make each of its inputs."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import ml_dtypes
import numpy as np
import onnx
from onnx import helper, numpy_helper

Shape = tuple[int, ...]

# About 200,000 elements each, as a layer of a common network has.
IMAGE = (1, 64, 56, 56)
TOKENS = (1, 256, 768)
POINTS = (1, 65536, 3)

FLOATS = ("float32", "float16")
ALL_FLOATS = (*FLOATS, "float64")
NUMBERS = (*ALL_FLOATS, "int32", "int64")
# One type of each width.
WIDTHS = ("float32", "float16", "int64", "uint8")


@dataclass(frozen=True)
class Operand:
    """An input. Unless it is constant, all its dims are dynamic."""

    shape: Shape
    dtype: np.dtype[Any]
    draw: Callable[[np.random.Generator], Any]
    is_constant: bool = False

    @property
    def element(self) -> int:
        return helper.np_dtype_to_tensor_dtype(self.dtype)


def dtype_of(name: str) -> np.dtype[Any]:
    return np.dtype(getattr(ml_dtypes, name, name))


def random(shape: Shape, dtype: str = "float32", low: float = -3, high: float = 3) -> Operand:
    """Uniform in [low, high). An unsigned type begins at 0 or above."""
    kind = dtype_of(dtype).kind
    if kind == "b":
        return Operand(shape, dtype_of(dtype), lambda source: source.random(shape) < 0.5)
    least = max(low, 0) if kind == "u" else low
    return Operand(shape, dtype_of(dtype), lambda source: source.uniform(least, high, shape))


def indices(shape: Shape, count: int) -> Operand:
    return random(shape, "int64", 0, count)


def permutations(shape: Shape, axis: int) -> Operand:
    """Indices that do not repeat along the axis."""
    return Operand(shape, np.dtype("int64"), lambda source: source.random(shape).argsort(axis))


def weights(shape: Shape, dtype: str = "float32", low: float = -0.2, high: float = 0.2) -> Operand:
    return replace(random(shape, dtype, low, high), is_constant=True)


def given(values: Any, dtype: str = "int64") -> Operand:
    """An input with these values, which the converter does not see."""
    return Operand(np.shape(values), dtype_of(dtype), lambda _: values)


def constant(values: Any, dtype: str = "int64") -> Operand:
    return replace(given(values, dtype), is_constant=True)


class Case:
    """`op` may begin with a domain and "::". An operand of None is left out."""

    def __init__(
        self,
        op: str,
        layout: str,
        operands: Sequence[Operand | None],
        *,
        outputs: int = 1,
        opset: int = 24,
        **attributes: Any,
    ) -> None:
        self.op = op
        self.domain, _, self.op_type = op.rpartition("::")
        first = next(operand for operand in operands if operand)
        self.name = f"{self.op_type} {first.dtype} {layout}".strip()
        self.operands = operands
        self.outputs = outputs
        self.opset = opset
        self.attributes = attributes

    def arrays(self, is_constant: bool) -> dict[int, np.ndarray]:
        """The constant operands or the others, by position. They are the same in each call."""
        seed = zlib.crc32(self.name.encode())
        return {
            position: np.asarray(each.draw(np.random.default_rng([seed, position])), each.dtype)
            for position, each in enumerate(self.operands)
            if each and each.is_constant == is_constant
        }

    def graph(self, prefix: str = "") -> onnx.GraphProto:
        """The names of its values are the prefix, x or y, and a position."""
        names = [f"{prefix}x{i}" if each else "" for i, each in enumerate(self.operands)]
        results = [f"{prefix}y{i}" for i in range(self.outputs)]
        node = helper.make_node(self.op_type, names, results, domain=self.domain, **self.attributes)
        inputs = [
            helper.make_tensor_value_info(name, each.element, [None] * len(each.shape))
            for name, each in zip(names, self.operands, strict=True)
            if each and not each.is_constant
        ]
        constants = [numpy_helper.from_array(x, names[i]) for i, x in self.arrays(True).items()]
        outputs = [helper.make_empty_tensor_value_info(name) for name in results]
        return helper.make_graph([node], f"{prefix}case", inputs, outputs, constants)


def make_model(graph: onnx.GraphProto, opset: int) -> onnx.ModelProto:
    versions = {"": opset, "ai.onnx.ml": 3, "com.microsoft": 1}
    imports = [helper.make_opsetid(domain, version) for domain, version in versions.items()]
    return helper.make_model(graph, opset_imports=imports, ir_version=11)
