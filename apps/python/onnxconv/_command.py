"""What the onnxconv command does for the package."""

import os
import subprocess
import sys
import warnings
from pathlib import Path

from onnxconv._errors import Error

File = str | os.PathLike[str]

_WARNING = "onnxconv: warning: "


def _pass_on_warnings(printed: str) -> str:
    """Gives the other lines."""
    rest = ""
    for line in printed.splitlines(keepends=True):
        if line.startswith(_WARNING):
            warnings.warn(line.removeprefix(_WARNING).strip(), stacklevel=4)
        else:
            rest += line
    return rest


def _run(command: str, model: File, folder: File, options: tuple[File, ...]) -> str:
    program = os.environ.get("ONNXCONV", "onnxconv")
    words = [program, command, Path(model).absolute(), "-o", Path(folder).absolute(), *options]
    try:
        result = subprocess.run(words, capture_output=True, check=False)
    except FileNotFoundError:
        raise Error(f"found no {program}: put it on the PATH, or name it in ONNXCONV") from None
    printed = _pass_on_warnings(result.stderr.decode(errors="replace"))
    if result.returncode != 0:
        message = printed.strip().removeprefix("onnxconv: ")
        raise Error(message or f"{program} ended with status {result.returncode}")
    print(printed, end="", file=sys.stderr)
    return os.fsdecode(result.stdout)


def convert(model: File, folder: File, *options: File) -> None:
    """Writes a model's source and weights. The options are the command's: "--dim", "batch=1"."""
    _run("convert", model, folder, options)


def build(model: File, folder: File, *options: File) -> Path:
    """Converts and compiles a model for this processor, and gives the library for `Model`."""
    return Path(_run("compile", model, folder, options).removesuffix("\n"))
