import onnx
import pytest

from tests.end_to_end.support import onnxconv, parse


@pytest.fixture
def convert(tmp_path):
    """Converts a model, or a graph in ONNX text, under the name `net`, and gives the folder."""

    def into_folder(model, *options, folder="generated"):
        file = tmp_path / "net.onnx"
        onnx.save(parse(model) if isinstance(model, str) else model, file)
        onnxconv(file, "-o", tmp_path / folder, *options)
        return tmp_path / folder

    return into_folder
