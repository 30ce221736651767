"""Each way in which a layer shares its work gives the same result as ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
import pytest

from tests.end_to_end.support import onnxconv, parse
from tests.end_to_end.test_heavy_kernels import extensions
from tests.models.layout import write_data_sets

GRAPH = """g (float[b, 12, h, w] x)
    => (float[] y, float[] tiled, float[] spread, float[] scores, float[] wide, float[] few) {
  expanded = Conv(x, expansion)
  filtered = Conv<group = 80, pads = [1, 1, 1, 1]>(expanded, depthwise)
  dense = Conv<pads = [1, 1, 1, 1]>(filtered, square)
  y = Conv<group = 2, strides = [2, 2], pads = [1, 1, 1, 1]>(dense, halves)
  tiled = ConvTranspose<strides = [2, 2]>(y, up)
  spread = ConvTranspose(y, up)
  pooled = ReduceMean<axes = [2, 3], keepdims = 0>(y)
  scores = MatMul(pooled, head)
  wide = Conv<pads = [0, 3, 0, 3]>(filtered, row)
  one = Conv(dense, single)
  few = Conv<pads = [2, 2, 2, 2]>(one, blur)
}"""
WEIGHTS = {
    "expansion": (80, 12, 1, 1),
    "depthwise": (80, 1, 3, 3),
    "square": (72, 80, 3, 3),
    "halves": (40, 36, 3, 3),
    "up": (40, 16, 2, 2),
    "head": (40, 3000),
    "row": (64, 80, 1, 7),
    "single": (1, 72, 1, 1),
    "blur": (1, 1, 5, 5),
}
IMAGES = [(1, 12, 5, 7), (1, 12, 14, 14), (1, 12, 30, 33), (2, 12, 61, 58), (1, 12, 1, 700)]


# The Loop moves its cache from step to step, so that it grows in place.
GROWING = """g (int64 steps, float[5, n, 4] first, float[5, 2, 4] row) => (float[] last) {
  last = Loop(steps, , first) <body = step (int64 i, bool go, float[5, m, 4] past)
                                           => (bool on, float[] longer) {
    on = Identity(go)
    count = Cast<to = 1>(i)
    fresh = Add(row, count)
    longer = Concat<axis = 1>(past, fresh)
  }>
}"""


def save(folder, graph, weights, samples):
    model = parse(graph)
    for name, values in weights.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    onnx.save(model, folder / "model.onnx")
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    names = [output.name for output in session.get_outputs()]
    results = [dict(zip(names, session.run(None, sample), strict=True)) for sample in samples]
    write_data_sets(folder, zip(samples, results, strict=True))
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    random = np.random.default_rng(0)
    weights = {name: random.standard_normal(shape, np.float32) for name, shape in WEIGHTS.items()}
    samples = [{"x": random.standard_normal(shape, np.float32)} for shape in IMAGES]
    return save(tmp_path_factory.mktemp("layers"), GRAPH, weights, samples)


@pytest.mark.parametrize("threads", ["2", "3", "7"])
def test_layers_match_on_threads(folder, threads):
    onnxconv("verify", folder, "--threads", threads, "--max-error", "1e-4")


def test_a_cache_shifts_on_threads(tmp_path):
    random = np.random.default_rng(0)
    sample = {"steps": np.array(20), "first": random.standard_normal((5, 9000, 4), np.float32)}
    sample["row"] = random.standard_normal((5, 2, 4), np.float32)
    onnxconv("verify", save(tmp_path, GROWING, {}, [sample]), "--threads", "3", "--max-error", "0")


@pytest.mark.parametrize(("march", "needs"), [("x86-64-v3", "avx2"), ("x86-64-v4", "avx512vl")])
def test_short_sums_are_exact_however_threads_cut_the_columns(tmp_path, march, needs):
    if needs not in extensions():
        pytest.skip("this processor lacks the instructions")
    random = np.random.default_rng(0)
    # Small weights allow long stretches, but for one panel of large ones in each product.
    weights = {}
    for panel in range(1, 9):
        codes = random.integers(127, 130, (1024, 144), np.uint8)
        codes[:, :16] = random.integers(1, 256, (1024, 16))
        codes[:, 16 * panel : 16 * panel + 16] = 255
        weights[f"w{panel}"] = codes
    outputs = ", ".join(f"int32[] y_{name}" for name in weights)
    nodes = "\n".join(f"y_{name} = MatMulInteger(x, {name}, zero, middle)" for name in weights)
    constants = "<uint8 zero = {0}, uint8 middle = {128}>"
    graph = f"g (uint8[n, 1024] x) => ({outputs}) {constants} {{ {nodes} }}"
    samples = [{"x": random.integers(200, 231, (n, 1024), np.uint8)} for n in [25, 26] * 12]
    onnxconv("verify", save(tmp_path, graph, weights, samples), "--march", march, "--threads", "4")
