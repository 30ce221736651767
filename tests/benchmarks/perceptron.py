"""A 32-64-64-4 perceptron, which does so little that its time is the cost of a call."""

from pathlib import Path

import numpy as np
import onnx

from tests.models import published
from tests.models.layout import MODELS

NAME = "perceptron"
GRAPH = """
<ir_version: 8, opset_import: ["": 17]>
perceptron (float[batch, 32] features) => (float[batch, 4] scores) {
  sum0 = Gemm<transB = 1>(features, weight0, bias0)
  hidden0 = Relu(sum0)
  sum1 = Gemm<transB = 1>(hidden0, weight1, bias1)
  hidden1 = Relu(sum1)
  scores = Gemm<transB = 1>(hidden1, weight2, bias2)
}
"""


def make() -> Path:
    """Writes the model with a data set, and gives its folder."""
    random = np.random.default_rng(0)

    def normal(*shape: int) -> np.ndarray:
        return random.normal(0, 0.2, shape).astype(np.float32)

    model = onnx.parser.parse_model(GRAPH)
    for layer, shape in enumerate([(64, 32), (64, 64), (4, 64)]):
        for name, array in ("weight", normal(*shape)), ("bias", normal(shape[0])):
            model.graph.initializer.append(onnx.numpy_helper.from_array(array, f"{name}{layer}"))
    folder = MODELS / NAME
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(model, folder / "model.onnx")
    published.record(folder, [{"features": normal(1, 32)}])
    return folder
