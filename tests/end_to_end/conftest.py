import importlib
import os
import sys

import onnx
import pytest

from tests.end_to_end.support import ROOT, onnxconv, parse


@pytest.fixture
def convert(tmp_path):
    """Converts a model, or a graph in ONNX text, under the name `net`, and gives the folder."""

    def into_folder(model, *options, folder="generated"):
        file = tmp_path / "net.onnx"
        onnx.save(parse(model) if isinstance(model, str) else model, file)
        onnxconv(file, "-o", tmp_path / folder, *options)
        return tmp_path / folder

    return into_folder


@pytest.fixture(scope="session")
def package():
    """The Python package, from its source."""
    sys.path.insert(0, str(ROOT / "apps/python"))
    os.environ.setdefault("ONNXCONV", str(ROOT / "build/bin/onnxconv"))
    return importlib.import_module("onnxconv")
