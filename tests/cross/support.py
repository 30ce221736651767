"""The digit classifier in bare mode."""

import json
import re

from tests.end_to_end.support import ROOT, cmake_build, onnxconv, run

DIGITS = ROOT / "docs/examples/digits"
HEAP_OR_THROW = re.compile(r"\b(_?malloc(_r)?|_?sbrk|_Zn[wa][jm]\w*|__cxa_throw|pthread_\w+)\b")


def buffer_bytes(*options):
    printed = onnxconv("bench", DIGITS / "digits.onnx", "--runs", "1", "--json", *options).stdout
    return json.loads(printed)["buffer_bytes"]


def build_bare(folder, size, **settings):
    onnxconv(DIGITS / "digits.onnx", "-o", folder / "generated", "--embed-weights")
    settings |= {"GENERATED": folder / "generated", "BUFFER_BYTES": size}
    return cmake_build(DIGITS / "bare", folder / "build", **settings) / "bare_digits"


def forbidden_symbols(program, nm="nm"):
    return {match[0] for match in HEAP_OR_THROW.finditer(run(nm, program).stdout)}
