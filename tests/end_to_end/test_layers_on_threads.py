"""Each way in which a layer shares its work gives the same result as ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
import pytest

from tests.end_to_end.support import onnxconv, parse

GRAPH = """g (float[b, 12, h, w] x) => (float[] y, float[] tiled, float[] spread, float[] scores) {
  expanded = Conv(x, expansion)
  filtered = Conv<group = 80, pads = [1, 1, 1, 1]>(expanded, depthwise)
  dense = Conv<pads = [1, 1, 1, 1]>(filtered, square)
  y = Conv<group = 2, strides = [2, 2], pads = [1, 1, 1, 1]>(dense, halves)
  tiled = ConvTranspose<strides = [2, 2]>(y, up)
  spread = ConvTranspose(y, up)
  pooled = ReduceMean<axes = [2, 3], keepdims = 0>(y)
  scores = MatMul(pooled, head)
}"""
WEIGHTS = {
    "expansion": (80, 12, 1, 1),
    "depthwise": (80, 1, 3, 3),
    "square": (72, 80, 3, 3),
    "halves": (40, 36, 3, 3),
    "up": (40, 16, 2, 2),
    "head": (40, 3000),
}
IMAGES = [(1, 12, 5, 7), (1, 12, 14, 14), (1, 12, 30, 33), (2, 12, 61, 58), (1, 12, 1, 700)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("layers")
    random = np.random.default_rng(0)
    model = parse(GRAPH)
    for name, shape in WEIGHTS.items():
        values = random.standard_normal(shape, np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    onnx.save(model, folder / "model.onnx")
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    for number, shape in enumerate(IMAGES):
        data_set = folder / f"test_data_set_{number}"
        data_set.mkdir()
        image = random.standard_normal(shape, np.float32)
        onnx.save_tensor(onnx.numpy_helper.from_array(image), data_set / "input_0.pb")
        for position, output in enumerate(session.run(None, {"x": image})):
            tensor = onnx.numpy_helper.from_array(output)
            onnx.save_tensor(tensor, data_set / f"output_{position}.pb")
    return folder


@pytest.mark.parametrize("threads", ["2", "3", "7"])
def test_layers_match_on_threads(folder, threads):
    onnxconv("verify", folder, "--threads", threads, "--max-error", "1e-4")
