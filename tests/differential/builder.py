"""Builds a random graph, and computes each node's results as it is added."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import onnx
from onnx import defs, helper, numpy_helper

from tests.differential import oracle as oracles
from tests.differential.draws import (
    DATA_SETS,
    Draws,
    Shape,
    Size,
    at,
    dtype_named,
    numbers,
    with_extremes,
)
from tests.differential.oracle import Array, Oracle, Question, Rejected, is_float, type_of

Element = np.dtype[Any] | str


def element_of(array: Array) -> np.dtype[Any]:
    return np.dtype((array[0] if isinstance(array, list) else array).dtype)


@dataclass(frozen=True, eq=False)
class Value:
    name: str
    arrays: list[Array]  # one for each data set
    coarse: bool = False  # whether it inherits a rounding to a float of under 32 bits

    @property
    def dtype(self) -> np.dtype[Any]:
        return element_of(self.arrays[0])

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def shape(self) -> list[Size]:
        if len({array.ndim for array in self.arrays}) > 1:
            raise Rejected("the rank differs between the data sets")
        return [np.array(sizes) for sizes in zip(*(a.shape for a in self.arrays), strict=True)]


@cache
def schema_of(op: str, opset: int) -> defs.OpSchema:
    if defs.has(op, oracles.ML_DOMAIN):
        return defs.get_schema(op, oracles.ML_OPSET, oracles.ML_DOMAIN)
    if not defs.has(op, opset) or defs.get_schema(op, opset).deprecated:
        raise Rejected(f"opset {opset} has no {op}")
    return defs.get_schema(op, opset)


def is_uniform(arrays: list[Array]) -> bool:
    contents = [(a.shape, a.tolist() if a.dtype.kind == "O" else a.tobytes()) for a in arrays]
    return all(each == contents[0] for each in contents)


class Builder(Draws):
    def __init__(self, seed: str, prefix: str, op: str, opsets: Sequence[int]) -> None:
        super().__init__(seed)
        self.op = op
        self.opset = self.pick(*opsets)
        self.prefix = prefix
        self.graph = onnx.GraphProto(name=prefix)
        self.values: dict[str, Value] = {}
        self.outputs: list[Value] = []
        self.exact: set[Value] = set()  # the outputs that get no tolerance

    def element(self, parameter: str = "T") -> np.dtype[Any]:
        """One of the element types that the op's schema allows."""
        constraints = schema_of(self.op, self.opset).type_constraints
        allowed = next((c for c in constraints if c.type_param_str == parameter), constraints[0])
        names = sorted(
            text[len("tensor(") : -1]
            for text in allowed.allowed_type_strs
            if text.startswith("tensor(") and "complex" not in text
        )
        return dtype_named("float" if "float" in names and self.chance(0.35) else self.pick(*names))

    def tensor(
        self,
        shape: Shape,
        element: Element | None = None,
        bounds: tuple[float, float] = (-4, 4),
        extremes: bool = False,
        constant: float = 0.3,
    ) -> Value:
        dtype = self.element() if element is None else np.dtype(element)

        def make(rng: np.random.Generator, run: int) -> Array:
            array = numbers(rng, at(shape, run), dtype, *bounds)
            return with_extremes(rng, array) if extremes else array

        return self.made(make, constant)

    def indices(self, shape: Shape, size: Size | int, element: Element = "int64") -> Value:
        """Positions on an axis of the given size, some of them counted from its end."""
        if np.min(size) == 0:
            raise Rejected("an empty axis has no positions")
        low = -size if self.opset >= 11 and self.chance() else 0
        return self.made(
            lambda rng, run: rng.integers(at(low, run), at(size, run), at(shape, run), element)
        )

    def made(
        self, make: Callable[[np.random.Generator, int], Array], constant: float = 0.5
    ) -> Value:
        fixed = self.all_constant or self.chance(constant)
        return self.operand(self.arrays(make, fixed), fixed)

    def literal(self, entries: Any, element: Element = "int64", constant: float = 0.75) -> Value:
        """A number or a list, in which sizes may occur."""
        arrays = [np.array(at(entries, run)).astype(element) for run in range(DATA_SETS)]
        are_sizes = all(
            a.dtype == np.int64 and a.ndim == 1 and 0 < a.size < 6 and a.min() >= 0 for a in arrays
        )
        if (
            are_sizes
            and not is_uniform(arrays)
            and np.prod(np.maximum(arrays, 1), 1, float).max() < 1e5
        ):
            return self.node("Shape", self.tensor(entries, "uint8", constant=0))
        return self.operand(arrays, self.all_constant or self.chance(constant))

    def operand(self, arrays: list[Array], constant: bool) -> Value:
        value = self.new_value(arrays)
        if not constant or not is_uniform(arrays):
            self.graph.input.append(self.declared(value))
        elif self.opset >= 9 and self.chance():
            tensor = numpy_helper.from_array(arrays[0])
            self.graph.node.append(helper.make_node("Constant", [], [value.name], value=tensor))
        else:
            self.graph.initializer.append(numpy_helper.from_array(arrays[0], value.name))
        return value

    def declared(self, value: Value) -> onnx.ValueInfoProto:
        def dim(size: Size) -> int | str | None:
            if np.ptp(size) == 0 and self.chance(0.9):
                return int(size[0])
            return "n" + "_".join(map(str, size)) if self.chance(0.8) else None

        shape = [dim(size) for size in value.shape] if self.chance(0.92) else None
        element = helper.np_dtype_to_tensor_dtype(value.dtype)
        return helper.make_tensor_value_info(value.name, element, shape)

    def new_value(self, arrays: list[Array], sources: Sequence[Value] | None = None) -> Value:
        """An operand or, with `sources`, the result of a node that reads those."""
        dtype = element_of(arrays[0])
        coarse = (
            sources is not None
            and is_float(dtype)
            and (dtype.itemsize < 4 or any(source.coarse for source in sources))
        )
        value = Value(f"{self.prefix}_{len(self.values)}", arrays, coarse)
        self.values[value.name] = value
        return value

    def node(self, op: str, *inputs: Value | None, **named: Any) -> Value:
        return self.nodes(op, 1, *inputs, **named)[0]

    def test(self, *inputs: Value | None, outputs: int = 1, **named: Any) -> None:
        """Adds a node of the op under test, whose outputs are the graph's."""
        self.outputs += self.nodes(self.op, outputs, *inputs, **named)

    def nodes(
        self,
        op: str,
        outputs: int,
        *inputs: Value | None,
        oracle: Oracle = oracles.runtime,
        captures: Sequence[Value] = (),
        **named: Any,
    ) -> list[Value]:
        """Each named argument becomes an attribute, an input or nothing, as the opset has it."""
        schema = schema_of(op, self.opset)
        operands = self.operands(schema, inputs, named)
        names = [value.name if value else "" for value in operands]
        results = [f"{self.prefix}_{len(self.values) + i}" for i in range(outputs)]
        node = helper.make_node(op, names, results, domain=schema.domain)
        for name, attribute in schema.attributes.items():
            if named.get(name) is not None:
                setting = at(named[name], 0)
                if any(at(named[name], run) != setting for run in range(DATA_SETS)):
                    raise Rejected("an attribute cannot differ between the data sets")
                kind: Any = int(attribute.type)
                node.attribute.append(helper.make_attribute(name, setting, attr_type=kind))
        used = [value for value in (*operands, *captures) if value]
        feeds = [{value.name: value.arrays[run] for value in used} for run in range(DATA_SETS)]
        columns = answer(Question(node, self.opset, feeds), oracle)
        self.graph.node.append(node)
        return [self.new_value(column, used) for column in columns]

    def operands(
        self, schema: defs.OpSchema, inputs: Sequence[Value | None], named: dict[str, Any]
    ) -> list[Value | None]:
        operands = list(inputs)
        for formal in schema.inputs[len(inputs) :]:
            given = named.get(formal.name)
            if given is not None and not isinstance(given, Value):
                floats = isinstance(given[0] if isinstance(given, list) and given else given, float)
                given = self.literal(given, "float32" if floats else "int64")
            operands.append(given)
        while operands and operands[-1] is None:
            operands.pop()
        return operands


def output_types(question: Question) -> list[onnx.TypeProto]:
    """Asks ONNX, which also checks the node against its schema."""
    types = {name: type_of(array) for name, array in question.feeds[0].items()}
    schema = schema_of(question.node.op_type, question.opset)
    opsets = oracles.imports(question.opset)
    try:
        found = onnx.shape_inference.infer_node_outputs(
            schema, question.node, types, opset_imports=opsets
        )
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        raise Rejected(str(error)) from error
    return [found.get(name, onnx.TypeProto()) for name in question.node.output]


def answer(question: Question, oracle: Oracle) -> list[list[Array]]:
    """The results by output and then by data set, in the element types that they should have."""
    types = output_types(question)
    first = next(iter(question.feeds[0].values()), None)

    def typed(array: Array, kind: onnx.TypeProto) -> Array:
        if kind.HasField("sequence_type"):
            return array
        # Some old schemas infer nothing.
        element = kind.tensor_type.elem_type or type_of(first).tensor_type.elem_type
        with np.errstate(all="ignore"):
            return np.asarray(array).astype(helper.tensor_dtype_to_np_dtype(element))

    results = oracle(question)
    if any(isinstance(array, list) and not array for run in results for array in run):
        raise Rejected("an empty sequence does not show its element type")
    return [[typed(run[i], kind) for run in results] for i, kind in enumerate(types)]
