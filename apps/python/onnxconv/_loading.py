"""Native code: the package's binding, and the libraries of models."""

import hashlib
import importlib.util
from functools import cache
from pathlib import Path
from typing import Any

from onnxconv import _command
from onnxconv._errors import Error
from onnxconv._values import dtype_of

_BINDING = "lib/onnxconv/_native.abi3.so"


@cache
def binding() -> Any:
    """The module of apps/binding, which comes with the command."""
    file = _command.BUNDLE / _BINDING
    if not file.exists():
        file = Path(_command.run("path", "prefix"), _BINDING)
    spec = importlib.util.spec_from_file_location("onnxconv._native", file)
    if spec is None or spec.loader is None or not file.exists():
        raise Error(f"found no {file}: build onnxconv with ONNXCONV_PYTHON_MODULE")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.set_dtypes(dtype_of)
    return module


# A library cannot safely be unloaded, so each is loaded once, and known by its name and contents.
_TABLES: dict[tuple[str, bytes], Any] = {}


def table_of(library: Path) -> Any:
    """Its onnxconv_api."""
    try:
        code = library.read_bytes()
        key = (library.stem, hashlib.sha256(code).digest())
        if key not in _TABLES:
            _TABLES[key] = binding().load_library(library.name, code, f"{library.stem}_c_api")
    except OSError as error:
        raise Error(f"cannot load {library}: {error}") from None
    if _TABLES[key] is None:
        raise Error(f"{library} has no model of that name: was it renamed?")
    return _TABLES[key]
