"""A compiled model."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from onnxconv import _loading
from onnxconv._command import File
from onnxconv._errors import Error
from onnxconv._state import State
from onnxconv._values import ONNX_NAMES, Normal, dtype_of, normal_form

_DEFAULTS = '. To give an input that has a default, build with "--as-input", NAME'


@dataclass(frozen=True)
class Port:
    """An input or an output. A dim or the whole shape is None if it is known only at run time."""

    name: str
    #: `object` for strings, and for a value that is no tensor.
    dtype: np.dtype[Any]
    shape: tuple[int | None, ...] | None
    #: As ONNX Runtime writes it: "tensor(float)".
    type: str = ""


def _describe(name: str, element: int, rank: int, dims: list[int], type_: str) -> Port:
    if element not in ONNX_NAMES:
        return Port(name, np.dtype(object), None, type_)
    shape = tuple(dim if dim >= 0 else None for dim in dims) if rank >= 0 else None
    return Port(name, dtype_of(element), shape, f"tensor({ONNX_NAMES[element]})")


def _normalize(ports: Sequence[Port], index: int, value: object) -> Normal:
    port = ports[index]
    try:
        return normal_form(port.name, port.type, value)
    except (ValueError, OverflowError) as error:
        raise Error(f"input {port.name} is no {port.type}: {error}") from None


def _open(table: Any, library: Path, weights: File | None, mapped: bool, threads: int) -> Any:
    engine = _loading.binding().Engine
    if weights is None:
        # Embedded weights come before a file that an earlier build has left.
        try:
            return engine(table, None, mapped, threads)
        except Error as error:
            if "without --embed-weights" not in str(error):
                raise
    return engine(
        table, os.fsencode(weights or library.with_suffix(".safetensors")), mapped, threads
    )


class Model:
    """The library that `build` gave. Threads may share it, and a call releases Python's lock."""

    def __init__(
        self, library: File, weights: File | None = None, *, threads: int = 1, mapped: bool = False
    ) -> None:
        """Reads the weights, or maps them. Nothing may write to a mapped file while it is used."""
        table = _loading.table_of(Path(library))
        self._version = table.version
        if mapped:
            self._require_version(2, "mapped=True")
        self._engine = _open(table, Path(library), weights, mapped, threads)
        self.inputs = [_describe(*port) for port in self._engine.ports(True)]
        self.outputs = [_describe(*port) for port in self._engine.ports(False)]
        self._input_names = [port.name for port in self.inputs]
        self._output_names = [port.name for port in self.outputs]
        self._normalize = partial(_normalize, tuple(self.inputs))

    def _require_version(self, version: int, feature: str) -> None:
        if self._version < version:
            raise Error(f"{feature} needs a library from a later onnxconv: build it again")

    @property
    def metadata(self) -> dict[str, str]:
        """The metadata_props of the model's file."""
        self._require_version(3, "metadata")
        found: dict[str, str] = {}
        for entry in self._engine.metadata():
            key, text = (part.decode(errors="surrogateescape") for part in entry)
            found.setdefault(key, text)
        return found

    def trim(self) -> None:
        """Gives the scratch memory of the calls that have ended back to the system now."""
        self._require_version(2, "trim")
        self._engine.trim()

    def new_state(self) -> State:
        """The state before the first call, for a model that was built with "--state"."""
        self._require_version(4, "new_state")
        return State(self._engine.new_state())

    def _in_order(self, inputs: Mapping[str, Any]) -> tuple[Any, ...]:
        names = self._input_names
        if len(inputs) == len(names):
            try:
                return tuple([inputs[name] for name in names])
            except KeyError:
                pass
        required = {port.name for port in self.inputs if not port.type.startswith("optional")}
        if required <= set(inputs) <= set(names):
            return tuple(map(inputs.get, names))
        hint = _DEFAULTS if set(inputs) - set(names) else ""
        raise Error(f"the inputs are {sorted(inputs)}, but must be {sorted(names)}{hint}")

    def run(self, inputs: Mapping[str, Any], state: State | None = None) -> dict[str, Any]:
        """Takes the inputs by name, and gives the outputs by name."""
        results = self(*self._in_order(inputs), state=state)
        return dict(zip(self._output_names, results, strict=True))

    def __call__(self, *inputs: Any, state: State | None = None) -> list[Any]:
        """Takes the inputs in order, and gives the outputs in order. Updates `state` in place."""
        if len(inputs) != len(self.inputs):
            counts = f"the model has {len(self.inputs)} inputs, but the call has {len(inputs)}"
            raise Error(counts + (_DEFAULTS if len(inputs) > len(self.inputs) else ""))
        native = None
        if state is not None:
            if not isinstance(state, State):
                raise Error(f"the state is {type(state).__name__}, but must come from new_state()")
            self._require_version(4, "state")
            native = state._native
        results: list[Any] = self._engine.call(inputs, native, self._normalize)
        return results
