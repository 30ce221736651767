"""What the onnxconv command does for the package."""

import os
import shutil
import subprocess
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

from onnxconv._errors import Error


class Proto(Protocol):
    """An onnx.ModelProto."""

    def SerializeToString(self) -> bytes: ...


File = str | os.PathLike[str]
Source = File | bytes | bytearray | memoryview | Proto

# The wheel has an installation in the package's folder.
BUNDLE = Path(__file__).parent
_WARNING = "onnxconv: warning: "


def program() -> str:
    bundled = BUNDLE / "bin/onnxconv"
    name = os.environ.get("ONNXCONV") or (str(bundled) if bundled.exists() else "onnxconv")
    if found := shutil.which(name):
        return found
    raise Error(f"found no {name}: install its wheel, put it on the PATH, or name it in ONNXCONV")


def _pass_on_warnings(printed: str) -> str:
    """Gives the other lines."""
    rest = ""
    for line in printed.splitlines(keepends=True):
        if line.startswith(_WARNING):
            warnings.warn(line.removeprefix(_WARNING).strip(), stacklevel=4)
        else:
            rest += line
    return rest


def run(*words: File) -> str:
    """Gives what the command printed, without its last line's end."""
    result = subprocess.run([program(), *words], capture_output=True, check=False)
    printed = _pass_on_warnings(result.stderr.decode(errors="replace"))
    if result.returncode != 0:
        message = printed.strip().removeprefix("onnxconv: ")
        raise Error(message or f"onnxconv ended with status {result.returncode}")
    print(printed, end="", file=sys.stderr)
    return os.fsdecode(result.stdout).removesuffix("\n")


def _text(value: object) -> str:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return ",".join(map(_text, value))
    if isinstance(value, bool):
        return str(int(value))
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def option_words(keywords: Mapping[str, object]) -> list[str]:
    """dim={"batch": 1} is --dim batch=1, a list repeats its option, and True is a switch."""
    words = []
    for keyword, given in keywords.items():
        option = "--" + keyword.removesuffix("_").replace("_", "-")
        if given is None or isinstance(given, bool):
            words += [option] if given else []
        elif isinstance(given, Mapping):
            words += [f"{option}={name}={_text(value)}" for name, value in given.items()]
        elif isinstance(given, list | tuple) and keyword != "march":
            words += [f"{option}={_text(value)}" for value in given]
        else:
            words.append(f"{option}={_text(given)}")
    return words


def serialized(model: Source) -> Path | bytes:
    if isinstance(model, str | os.PathLike):
        return Path(model).absolute()
    if isinstance(model, bytes | bytearray | memoryview):
        return bytes(model)
    if hasattr(model, "SerializeToString"):
        return model.SerializeToString()
    raise TypeError(
        f"the model is a {type(model).__name__}, but must be a path, bytes or a ModelProto"
    )


@contextmanager
def as_file(model: Path | bytes) -> Iterator[Path]:
    if isinstance(model, Path):
        yield model
        return
    with TemporaryDirectory() as folder:
        file = Path(folder, "model.onnx")
        file.write_bytes(model)
        yield file


def convert(model: Source, folder: File, *options: File, **keywords: object) -> None:
    """Writes a model's source and weights. The options are the command's: dim={"batch": 1}."""
    with as_file(serialized(model)) as file:
        run("convert", file, "-o", Path(folder).absolute(), *options, *option_words(keywords))


def build(model: Source, folder: File, *options: File, **keywords: object) -> Path:
    """Converts and compiles a model, and gives the library for `Model`."""
    with as_file(serialized(model)) as file:
        words = [*options, *option_words(keywords)]
        return Path(run("compile", file, "-o", Path(folder).absolute(), *words))
