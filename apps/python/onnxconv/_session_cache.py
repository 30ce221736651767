"""Compiled models with their weights, kept among the entries of the command's cache."""

import hashlib
import json
import os
import platform
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from onnxconv import _command
from onnxconv._errors import Error
from onnxconv._model import Model

Record = dict[str, Any]

_RECORD = "record.json"
_SETTINGS = "CXX", "CXXFLAGS", "ONNXCONV_PLUGIN_PATH", "ONNXCONV_ZIG"


def _stamp(file: Path | str) -> list[int] | None:
    """Changes with the file, even if its date is put back."""
    with suppress(OSError):
        status = os.stat(file)
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return None


def _digest(model: Path | bytes) -> str:
    if isinstance(model, bytes):
        return hashlib.sha256(model).hexdigest()
    digest = hashlib.sha256()
    with model.open("rb") as file:
        while piece := file.read(1 << 20):
            digest.update(piece)
    return digest.hexdigest()


def _processor() -> str:
    """Machines of several kinds may share a home folder."""
    with open("/proc/cpuinfo") as lines:
        return next((line for line in lines if line.startswith(("flags", "Features"))), "")


def _plugin_folders(words: Sequence[str]) -> Iterator[Path]:
    named = [word.removeprefix("--plugins=") for word in words if word.startswith("--plugins=")]
    for folder in *named, *os.environ.get("ONNXCONV_PLUGIN_PATH", "").split(":"):
        if folder:
            yield Path(folder).absolute()


def _key(model: Path | bytes, content: str, words: Sequence[str]) -> str:
    program = _command.program()
    ingredients = [
        content,
        # Equal files may have other external data beside them.
        str(model) if isinstance(model, Path) else "",
        words,
        [(str(folder), _stamp(folder)) for folder in _plugin_folders(words)],
        [program, _stamp(program), platform.machine(), _processor()],
        [os.environ.get(name) for name in _SETTINGS],
    ]
    return "session-" + hashlib.sha256(json.dumps(ingredients).encode()).hexdigest()[:32]


def _compile(model: Path | bytes, words: Sequence[str], folder: Path) -> Record:
    with _command.as_file(model) as file:
        record: Record = json.loads(_command.run("compile", file, "-o", folder, "--json", *words))
    library = Path(record["library"])
    record["library"], record["checksum"] = library.name, _digest(library)
    record["files"] = {name: _stamp(name) for name in record["files"] if Path(name) != file}
    (folder / _RECORD).write_text(json.dumps(record))
    return record


def _load(entry: Path, threads: int) -> tuple[Model, Record] | None:
    """Nothing if the entry is missing, stale or damaged."""
    with suppress(OSError, ValueError, KeyError, TypeError, Error):
        record = json.loads((entry / _RECORD).read_text())
        library = entry / record["library"]
        is_fresh = all(_stamp(name) == stamp for name, stamp in record["files"].items())
        if is_fresh and _digest(library) == record["checksum"]:
            with suppress(OSError):
                os.utime(entry)
            return Model(library, threads=threads), record
    return None


def _scratch_folder(cache: Path) -> str:
    """Only its owner can read it. It lies in the cache, unless that is read-only."""
    with suppress(OSError):
        cache.mkdir(parents=True, exist_ok=True)
        return tempfile.mkdtemp(prefix="partial-", dir=cache)
    return tempfile.mkdtemp()


def open_model(model: Path | bytes, words: Sequence[str], threads: int) -> tuple[Model, Record]:
    """The model, and what `onnxconv compile --json` said of it."""
    stamp = _stamp(model) if isinstance(model, Path) else None
    try:
        content = _digest(model)
    except OSError as error:
        raise Error(f"cannot read {error.filename}: {error.strerror}") from None
    entry = Path(_command.run("path", "cache"), _key(model, content, words))
    if found := _load(entry, threads):
        return found
    folder = Path(_scratch_folder(entry.parent))
    started = folder.stat().st_ctime_ns
    try:
        record = _compile(model, words, folder)
        loaded = Model(folder / record["library"], threads=threads)
        # A file that changed meanwhile may not be the one that was compiled.
        is_settled = all(each and each[-1] < started for each in record["files"].values())
        if is_settled and (isinstance(model, bytes) or _stamp(model) == stamp):
            shutil.rmtree(entry, ignore_errors=True)
            with suppress(OSError):  # another process was quicker, or the cache is read-only
                folder.rename(entry)
        return loaded, record
    finally:
        shutil.rmtree(folder, ignore_errors=True)
