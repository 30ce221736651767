"""The inputs from which each fuzzer starts."""

import io
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from google.protobuf import text_format

from tests.models.layout import ROOT

LARGEST = 8000
OFFICIAL = Path(onnx.__file__).parent / "backend/test/data"


def texts() -> list[Path]:
    return sorted([*ROOT.glob("tests/**/*.onnxtxt"), *ROOT.glob("docs/examples/*/*.onnxtxt")])


def own_models() -> Iterator[bytes]:
    for file in texts():
        yield onnx.parser.parse_model(file.read_text()).SerializeToString()
    for file in sorted(ROOT.glob("tests/cases/*/*.txtpb")):
        yield text_format.Parse(file.read_text(), onnx.ModelProto()).SerializeToString()


def for_import() -> Iterator[bytes]:
    yield from own_models()
    yield from (file.read_bytes() for file in texts())


def for_conversion() -> Iterator[bytes]:
    yield from own_models()
    for file in sorted(OFFICIAL.glob("*/*/model.onnx")):
        if "_expanded" not in file.parent.name:
            yield file.read_bytes()


def for_parsers() -> Iterator[bytes]:
    for dtype in "<f4", ">i8", "?", "<f2", "<U3", "S2":
        for order in np.asarray, np.asfortranarray:
            np.save(stream := io.BytesIO(), order(np.arange(6).reshape(2, 3).astype(dtype)))
            yield stream.getvalue()
    for pattern in "sequence_insert*", "optional_get*", "string_concat", "cast_INT4_to_FLOAT":
        yield from (file.read_bytes() for file in OFFICIAL.glob(f"node/test_{pattern}/*/*.pb"))
    pairs = onnx.numpy_helper.from_dict({np.int64(1): np.float32([2])})
    yield pairs.SerializeToString()
    yield f"# A comment.\n{'0' * 64}  net.cpp\nweights  net.safetensors\n".encode()
    strings = (struct.pack("<Q", 1) + b"a").ljust(64, b"\0")
    for checksum in b"", b',"checksum":"0123456789abcdef"':
        header = b'{"__metadata__":{"onnxconv_format":"1","fingerprint":"0123"%s}}' % checksum
        yield struct.pack("<Q", 120) + header.ljust(120) + strings


TARGETS = {"import": for_import, "conversion": for_conversion, "parsers": for_parsers}


def write(target: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(TARGETS[target]()):
        if len(seed) <= LARGEST:
            (folder / f"seed-{number}").write_bytes(seed)
