"""Computes one node with ONNX Runtime or with ONNX's reference implementation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper
from onnx.reference import ReferenceEvaluator

Array = Any  # a NumPy array or, for a sequence, a list of them
Feed = dict[str, Array]
Results = list[list[Array]]  # by data set, then by output

NEWEST_RUNTIME_OPSET = 25
ML_DOMAIN = "ai.onnx.ml"
ML_OPSET = 3


class Rejected(Exception):
    """The draw is not a valid model, or nothing can tell its result."""


class Unsuitable(Rejected):
    """The draw is valid, but its numbers could not show the fault that it looks for."""


class NoKernel(Exception):
    """ONNX Runtime lacks the op, or lacks it for these element types."""


@dataclass(frozen=True)
class Question:
    node: onnx.NodeProto
    opset: int
    feeds: list[Feed]


Oracle = Callable[[Question], Results]


def is_float(dtype: np.dtype[Any]) -> bool:
    return "float" in dtype.name


def type_of(array: Array, shaped: bool = False) -> onnx.TypeProto:
    if isinstance(array, list):
        return helper.make_sequence_type_proto(type_of(array[0]))
    element = helper.np_dtype_to_tensor_dtype(array.dtype)
    return helper.make_tensor_type_proto(element, array.shape if shaped else None)


def imports(opset: int) -> list[onnx.OperatorSetIdProto]:
    return [helper.make_opsetid("", opset), helper.make_opsetid(ML_DOMAIN, ML_OPSET)]


def model_of(node: onnx.NodeProto, opset: int, feed: Feed) -> onnx.ModelProto:
    inputs = [helper.make_value_info(name, type_of(array)) for name, array in feed.items()]
    outputs = [helper.make_empty_tensor_value_info(name) for name in node.output]
    graph = helper.make_graph([node], "node", inputs, outputs)
    return helper.make_model(graph, ir_version=10, opset_imports=imports(opset))


def reference(question: Question) -> Results:
    try:
        evaluator = ReferenceEvaluator(model_of(question.node, question.opset, question.feeds[0]))
        with np.errstate(all="ignore"):
            return [list(evaluator.run(None, feed)) for feed in question.feeds]
    except Exception as error:
        raise Rejected(f"the reference implementation: {error}") from error


def run_session(question: Question, feeds: list[Feed]) -> Results:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    model = model_of(question.node, min(question.opset, NEWEST_RUNTIME_OPSET), feeds[0])
    try:
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    except Exception as error:
        raise NoKernel from error
    try:
        return [session.run(None, feed) for feed in feeds]
    except Exception as error:
        raise Rejected(f"ONNX Runtime: {error}") from error


def widened(array: Array, plain: tuple[str, ...], integer: str) -> Array:
    if isinstance(array, list) or array.dtype.name in ("bool", "object", *plain):
        return array
    return array.astype("float32" if is_float(array.dtype) else integer)


def runtime(question: Question) -> Results:
    """Tries wider element types where there is no kernel, and then the reference."""
    integers = tuple(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))
    for plain, integer in (
        (("float64", *integers), "int32"),
        (("int32", "int64"), "int32"),
        ((), "int64"),
    ):
        feeds = [
            {name: widened(array, plain, integer) for name, array in feed.items()}
            for feed in question.feeds
        ]
        try:
            return run_session(question, feeds)
        except NoKernel:
            continue
    return reference(question)


def agreed(question: Question) -> Results:
    """For draws that the specification may leave open: rejects those where the two differ."""
    results = runtime(question)
    for ours, theirs in zip(results, reference(question), strict=True):
        for a, b in zip(ours, theirs, strict=True):
            a, b = np.asarray(a, np.float64), np.asarray(b, np.float64)
            if a.shape != b.shape or not np.allclose(a, b, 1e-2, 1e-4, equal_nan=True):
                raise Rejected("ONNX Runtime and the reference implementation differ")
    return results


def formula(function: Callable[..., Array]) -> Oracle:
    """An oracle for an op with one output, written in NumPy from the specification."""

    def answer(question: Question) -> Results:
        names = [name for name in question.node.input if name]
        with np.errstate(all="ignore"):
            return [[function(*(feed[name] for name in names))] for feed in question.feeds]

    return answer
