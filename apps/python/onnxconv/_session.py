"""A model behind the interface of ONNX Runtime's InferenceSession."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from onnxconv import _command, _session_cache
from onnxconv._errors import Error
from onnxconv._model import Port
from onnxconv._session_options import PROVIDER, RunOptions, SessionOptions, core_count
from onnxconv._state import State

Dim = int | str | None
Providers = Sequence[str | tuple[str, Mapping[str, Any]]] | None


@dataclass(frozen=True)
class NodeArg:
    """An input or an output. A dim is its size, its name, or None."""

    name: str
    type: str
    shape: list[Dim]


@dataclass(frozen=True)
class ModelMetadata:
    producer_name: str
    graph_name: str
    domain: str
    description: str
    graph_description: str
    version: int
    custom_metadata_map: dict[str, str]


def _describe(port: Port, declared: list[Dim] | None) -> NodeArg:
    """The sizes that the conversion knows, and elsewhere what the file declares."""
    if port.shape is None:
        return NodeArg(port.name, port.type, list(declared or []))
    if declared is None or len(declared) != len(port.shape):
        return NodeArg(port.name, port.type, list(port.shape))
    dims = zip(port.shape, declared, strict=True)
    return NodeArg(port.name, port.type, [named if size is None else size for size, named in dims])


def _warn_of_others(providers: Providers) -> None:
    names = [each if isinstance(each, str) else each[0] for each in providers or []]
    if others := [name for name in names if name != PROVIDER]:
        advice = 'It runs on the CPU, unless you give device="vulkan"'
        warnings.warn(f"onnxconv has no {', '.join(others)}. {advice}", stacklevel=3)


class InferenceSession:
    """Compiles a model, or finds it in the cache. Threads may share it."""

    def __init__(
        self,
        path_or_bytes: _command.Source,
        sess_options: SessionOptions | None = None,
        providers: Providers = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
        *,
        threads: int | None = None,
        disabled_optimizers: object = None,
        enable_fallback: object = None,
        **options: object,
    ) -> None:
        """`threads` is by default one for each core. Other keywords are the command's options."""
        _warn_of_others(providers)
        self._options = sess_options or SessionOptions()
        dims = {"dim": getattr(self._options, "_dims", {})}
        if threads is None:
            threads = self._options.intra_op_num_threads or core_count()
        words = _command.option_words(dims) + _command.option_words(options)
        source = _command.serialized(path_or_bytes)
        self._model, self._record = _session_cache.open_model(source, words, threads)
        self._positions = {port.name: index for index, port in enumerate(self._model.outputs)}

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
        *,
        state: State | None = None,
    ) -> list[Any]:
        """Gives the outputs that are named, or else all."""
        model = self._model
        results = model(*model._in_order(input_feed), state=state)
        if not output_names:
            return results
        try:
            return [results[self._positions[name]] for name in output_names]
        except KeyError as error:
            raise Error(f"there is no output {error}, only {list(self._positions)}") from None

    def new_state(self) -> State:
        """The state before the first call, for a session with the keyword `state`."""
        return self._model.new_state()

    def get_inputs(self) -> list[NodeArg]:
        return [
            _describe(port, self._record["shapes"].get(port.name)) for port in self._model.inputs
        ]

    def get_outputs(self) -> list[NodeArg]:
        return [
            _describe(port, self._record["shapes"].get(port.name)) for port in self._model.outputs
        ]

    def get_overridable_initializers(self) -> list[NodeArg]:
        """None: the keyword `as_input` makes one an input."""
        return []

    def get_modelmeta(self) -> ModelMetadata:
        return ModelMetadata(**self._record["model"], custom_metadata_map=self._model.metadata)

    def get_providers(self) -> list[str]:
        return [PROVIDER]

    def set_providers(self, providers: Providers = None, provider_options: object = None) -> None:
        _warn_of_others(providers)

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {PROVIDER: {}}

    def disable_fallback(self) -> None:
        """There is none."""

    def get_session_options(self) -> SessionOptions:
        return self._options
