"""A compiled model."""

import ctypes
import hashlib
import itertools
import os
import tempfile
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from onnxconv import _c_api
from onnxconv._command import File
from onnxconv._errors import Error
from onnxconv._handles import Handle, checked
from onnxconv._state import State
from onnxconv._tensors import DTYPES, Array, to_array, to_tensor

_DEFAULTS = '. To give an input that has a default, build with "--as-input", NAME'


@dataclass(frozen=True)
class Port:
    """An input or an output. A dim or the whole shape is None if it is known only at run time."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | None, ...] | None


def _describe(port: _c_api.Port) -> Port:
    shape = tuple(dim if dim >= 0 else None for dim in port.dims[: port.rank])
    return Port(port.name.decode(), DTYPES[port.element], shape if port.rank >= 0 else None)


def _decode(text: _c_api.String) -> str:
    return ctypes.string_at(text.data, text.size).decode(errors="surrogateescape")


# A library cannot safely be unloaded, so each is loaded once, and known by its name and contents.
_LOADED: dict[tuple[str, bytes], _c_api.Api] = {}


def _load(library: Path, code: bytes) -> _c_api.Api:
    # The system would take a library that was built again for the one that it has loaded.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / library.name
        copy.write_bytes(code)
        try:
            entry = ctypes.CDLL(str(copy))[f"{library.stem}_c_api"]
        except AttributeError:
            raise Error(f"{library} has no model of that name: was it renamed?") from None
    entry.restype = ctypes.c_void_p
    return _c_api.Api.from_address(entry())


def _open(library: Path) -> _c_api.Api:
    try:
        code = library.read_bytes()
        key = (library.stem, hashlib.sha256(code).digest())
        if key not in _LOADED:
            _LOADED[key] = _load(library, code)
    except OSError as error:
        raise Error(f"cannot load {library}: {error}") from None
    return _LOADED[key]


class Model:
    """The library that `build` gave. Threads may share it, and a call releases Python's lock."""

    def __init__(
        self, library: File, weights: File | None = None, *, threads: int = 1, mapped: bool = False
    ) -> None:
        """Reads the weights, or maps them. Nothing may write to a mapped file while it is used."""
        api = self._api = _open(Path(library))
        file = os.fsencode(weights or Path(library).with_suffix(".safetensors"))
        if mapped:
            self._require_version(2, "mapped=True")
        load = api.map_file if mapped else api.load_file
        self._model = Handle(checked(load, file), api.destroy_model)
        self._threads = threads
        self._local = threading.local()
        self.inputs = [_describe(port) for port in api.inputs[: api.input_count]]
        self.outputs = [_describe(port) for port in api.outputs[: api.output_count]]
        self._context()

    def _require_version(self, version: int, feature: str) -> None:
        if self._api.version < version:
            raise Error(f"{feature} needs a library from a later onnxconv: build it again")

    def _context(self) -> Handle:
        if not hasattr(self._local, "context"):
            address = checked(self._api.create_context, self._model.address, self._threads)
            self._local.context = Handle(address, self._api.destroy_context)
        context: Handle = self._local.context
        return context

    @property
    def metadata(self) -> dict[str, str]:
        """The metadata_props of the model's file."""
        self._require_version(3, "metadata")
        found: dict[str, str] = {}
        entry = _c_api.Metadata()
        for index in itertools.count():
            if not self._api.metadata(index, entry):
                break
            found.setdefault(_decode(entry.key), _decode(entry.text))
        return found

    def trim(self) -> None:
        """Gives the scratch memory of this thread's calls back to the system now."""
        self._require_version(2, "trim")
        self._api.trim(self._context().address)

    def new_state(self) -> State:
        """The state before the first call, for a model that was built with "--state"."""
        self._require_version(4, "new_state")
        return State(self._api, checked(self._api.create_state, self._model.address))

    def run(self, inputs: Mapping[str, ArrayLike], state: State | None = None) -> dict[str, Array]:
        """Takes the inputs by name, and gives the outputs by name."""
        names = [port.name for port in self.inputs]
        if set(inputs) != set(names):
            hint = _DEFAULTS if set(inputs) - set(names) else ""
            raise Error(f"the inputs are {sorted(inputs)}, but must be {sorted(names)}{hint}")
        results = self(*(inputs[name] for name in names), state=state)
        return {port.name: array for port, array in zip(self.outputs, results, strict=True)}

    def __call__(self, *inputs: ArrayLike, state: State | None = None) -> list[Array]:
        """Takes the inputs in order, and gives the outputs in order. Updates `state` in place."""
        if len(inputs) != len(self.inputs):
            counts = f"the model has {len(self.inputs)} inputs, but the call has {len(inputs)}"
            raise Error(counts + (_DEFAULTS if len(inputs) > len(self.inputs) else ""))
        if not isinstance(state, State | None):
            raise Error(f"the state is {type(state).__name__}, but must come from new_state()")
        api = self._api
        borrowed = [
            to_tensor(self.inputs[i].name, api.inputs[i].element, value)
            for i, value in enumerate(inputs)
        ]
        given = (_c_api.Tensor * len(inputs))(*(tensor for tensor, _ in borrowed))
        results = (_c_api.Tensor * len(self.outputs))()
        # Held here, since a forked child drops other threads' locals, even in the midst of a call.
        context = self._context()
        tensors = given, len(given), results, len(results)
        if state is None:
            checked(api.run, context.address, *tensors)
        else:
            self._require_version(4, "state")
            state._run(api, context.address, *tensors)
        return [to_array(tensor, api.release) for tensor in results]
