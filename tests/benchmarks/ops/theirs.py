"""Runs a case in ONNX Runtime, which copies neither its inputs nor its outputs."""

import ctypes
from functools import cache

import numpy as np
import onnxruntime
from onnx import TensorProto, helper
from onnxruntime.capi import onnxruntime_pybind11_state as errors

from tests.benchmarks.ops.case import Case, make_model, random
from tests.benchmarks.ops.timing import median_seconds
from tests.models.reference import open_session


def open_case(case: Case, threads: int = 1) -> onnxruntime.InferenceSession:
    return open_session(make_model(case.graph(), case.opset).SerializeToString(), threads)


def output_elements(case: Case) -> list[int] | None:
    """The element type of each output, or None if ONNX Runtime has no kernel for the case."""
    try:
        outputs = open_case(case).get_outputs()
    except errors.NotImplemented:
        return None
    names = [output.type.removeprefix("tensor(").removesuffix(")") for output in outputs]
    return [getattr(TensorProto, name.upper()) for name in names]


def to_array(value: onnxruntime.OrtValue) -> np.ndarray:
    """ONNX Runtime's own conversion lacks bfloat16."""
    data = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    dtype = helper.tensor_dtype_to_np_dtype(value.element_type())
    return np.frombuffer(data, dtype).reshape(value.shape())


def run(
    case: Case, inputs: dict[int, np.ndarray], threads: int = 1
) -> tuple[float, list[np.ndarray]]:
    """The seconds of a call, and the outputs. The threads end here, so that none spins later."""
    session = open_case(case, threads)
    binding = session.io_binding()
    for position, array in inputs.items():
        element = helper.np_dtype_to_tensor_dtype(array.dtype)
        binding.bind_input(f"x{position}", "cpu", 0, element, array.shape, array.ctypes.data)
    for output in session.get_outputs():
        binding.bind_output(output.name)
    seconds = median_seconds(lambda: session.run_with_iobinding(binding))
    return seconds, [to_array(value) for value in binding.get_outputs()]


@cache
def idle_seconds() -> float:
    """What a call from Python costs with next to no work."""
    case = Case("Neg", "", [random((1,))])
    return min(run(case, case.arrays(False))[0] for _ in range(10))
