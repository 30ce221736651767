"""The values that are no dense arrays of their input's type, in a form that the binding takes."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onnxconv._errors import Error

Array = NDArray[Any]
# An element type, and a dense array of it. Or a kind of container, and a list of its parts.
Normal = tuple[int, object]

# As in c_api.h.
MAX_RANK = 10
STRING, SEQUENCE, MAP, OPTIONAL = 8, 256, 257, 258

# By ONNX's numbers, from 1.
_NAMES = """float32 uint8 int8 uint16 int16 int32 int64 object bool float16 float64 uint32 uint64
    complex64 complex128 bfloat16 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz
    uint4 int4 float4_e2m1fn float8_e8m0fnu uint2 int2 float6_e2m3fn float6_e3m2fn""".split()  # noqa: SIM905
_RENAMED = {"float32": "float", "float64": "double", "object": "string"}
ONNX_NAMES = {
    number: _RENAMED.get(name, name.replace("_", "").replace("e2m1fn", "e2m1"))
    for number, name in enumerate(_NAMES, start=1)
}
_ELEMENTS = {name: number for number, name in ONNX_NAMES.items()}


@cache
def dtype_of(element: int) -> np.dtype[Any]:
    name = _NAMES[element - 1]
    if element < _ELEMENTS["bfloat16"]:
        return np.dtype(name)
    # It has the types that NumPy lacks, and takes longer to import than a model takes to load.
    import ml_dtypes

    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, name))
    return dtype


def _encoded(name: str, value: object) -> Array:
    array = np.asarray(value, object)
    if not all(isinstance(item, str | bytes) for item in array.flat):
        raise Error(f"input {name} must hold strings")
    texts = [
        item.encode(errors="surrogateescape") if isinstance(item, str) else bytes(item)
        for item in array.flat
    ]
    return np.array(texts, object).reshape(array.shape)


def _typed(name: str, value: object, dtype: np.dtype[Any]) -> Array:
    array = np.asarray(value)
    # Python's own numbers have no width, so they take the input's, unless that drops a fraction.
    keeps_fractions = array.dtype.kind in "biu" or (
        array.dtype.kind == "f" and dtype.kind not in "biu"
    )
    if not hasattr(value, "dtype") and (keeps_fractions or array.size == 0):
        return np.asarray(value, dtype)
    if array.dtype != dtype:
        raise Error(f"input {name} is {array.dtype}, but must be {dtype}")
    return array


def tensor_form(name: str, element: int, value: object) -> Normal:
    """Only strings, and an array that is not dense, are copied."""
    if element == STRING:
        array = _encoded(name, value)
    else:
        array = np.require(_typed(name, value, dtype_of(element)), requirements=["C", "A"])
    if array.ndim > MAX_RANK:
        raise Error(f"input {name} has {array.ndim} axes, but may have {MAX_RANK}")
    return element, array


def normal_form(name: str, type_: str, value: object) -> Normal:
    """For a type as ONNX Runtime writes it: seq(map(int64,tensor(float)))."""
    kind, _, inner = type_.removesuffix(")").partition("(")
    if kind == "tensor":
        return tensor_form(name, _ELEMENTS[inner], value)
    if kind == "optional":
        return OPTIONAL, [] if value is None else [normal_form(name, inner, value)]
    if kind == "seq" and isinstance(value, Iterable) and not isinstance(value, Mapping | str):
        return SEQUENCE, [normal_form(name, inner, item) for item in value]
    # ONNX Runtime takes a map in a list of one too.
    if kind == "map" and isinstance(value, list) and len(value) == 1:
        value = value[0]
    if kind == "map" and isinstance(value, Mapping):
        key, _, values = inner.partition(",")
        keys = tensor_form(name, _ELEMENTS[key], list(value))
        return MAP, [keys, normal_form(name, values, list(value.values()))]
    raise Error(f"input {name} is a {type(value).__name__}, but must be {type_}")
