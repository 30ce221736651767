"""NumPy arrays as tensors of the C API, and back."""

import ctypes
import math
from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import ArrayLike, NDArray

from onnxconv._c_api import MAX_RANK, String, Tensor
from onnxconv._errors import Error

Array = NDArray[Any]
STRING = 8

# By ONNX's numbers, from 1. ml_dtypes has the types that NumPy lacks.
_NAMES = """float32 uint8 int8 uint16 int16 int32 int64 object bool float16 float64 uint32 uint64
    complex64 complex128 bfloat16 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz
    uint4 int4 float4_e2m1fn float8_e8m0fnu uint2 int2 float6_e2m3fn float6_e3m2fn"""
DTYPES = {
    number: np.dtype(getattr(ml_dtypes, name, name))
    for number, name in enumerate(_NAMES.split(), start=1)
}


def _point_to_strings(name: str, array: Array) -> tuple[int, object]:
    if not all(isinstance(item, str | bytes) for item in array.flat):
        raise Error(f"input {name} must hold strings")
    texts = [item.encode() if isinstance(item, str) else bytes(item) for item in array.flat]
    strings = (String * len(texts))(
        *(String(ctypes.cast(ctypes.c_char_p(text), ctypes.c_void_p), len(text)) for text in texts)
    )
    return ctypes.addressof(strings), (texts, strings)


def _typed(name: str, value: ArrayLike, dtype: np.dtype[Any]) -> Array:
    array = np.asarray(value)
    # Python's own numbers have no width, so they take the input's, unless that drops a fraction.
    if not hasattr(value, "dtype") and (array.dtype.kind != "f" or dtype.kind not in "biu"):
        return np.asarray(value, dtype)
    if array.dtype != dtype:
        raise Error(f"input {name} is {array.dtype}, but must be {dtype}")
    return array


def to_tensor(name: str, element: int, value: ArrayLike) -> tuple[Tensor, object]:
    """A tensor, and what it borrows from. Only an array that is not dense is copied."""
    owner: object
    if element == STRING:
        array = np.asarray(value, object)
        address, owner = _point_to_strings(name, array)
    else:
        owner = array = np.require(_typed(name, value, DTYPES[element]), requirements=["C", "A"])
        address = array.ctypes.data
    if array.ndim > MAX_RANK:
        raise Error(f"input {name} has {array.ndim} axes, but may have {MAX_RANK}")
    return Tensor(element, array.ndim, array.shape, address), owner


class _Output:
    """The bytes of an output, which are released with the last array that shows them."""

    def __init__(self, tensor: Tensor, size: int, release: Callable[[Tensor], None]) -> None:
        self.tensor, self.release = tensor, release
        self.__array_interface__ = {
            "version": 3,
            "typestr": "|u1",
            "shape": (size,),
            "data": (tensor.data, False),
        }

    def __del__(self) -> None:
        self.release(self.tensor)


def to_array(tensor: Tensor, release: Callable[[Tensor], None]) -> Array:
    """Takes over an output. Only strings are copied."""
    shape = tensor.dims[: tensor.rank]
    count = math.prod(shape)
    dtype = DTYPES[tensor.element]
    output = _Output(tensor, count * dtype.itemsize, release)
    if count == 0:
        return np.empty(shape, dtype)
    if tensor.element == STRING:
        strings = (String * count).from_address(tensor.data)
        texts = [ctypes.string_at(each.data, each.size).decode() for each in strings]
        return np.array(texts, object).reshape(shape)
    return np.asarray(output).view(dtype).reshape(shape)
