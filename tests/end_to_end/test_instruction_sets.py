"""A family of instructions is one new file, and one line that selects it."""

import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

from tests.end_to_end.support import cmake_build, onnxconv

HERE = Path(__file__).parent
KERNELS = Path("onnxconv/kernels")
GRAPH = """<ir_version: 10, opset_import: ["" : 21]>
g (float[n, 602] x, uint8[n, 602] codes, int8[602, 83] late, uint8[1, 6, h, w] image)
  => (float[] dense, float[] halves, float[] blocks, float[] layer, int32[] general,
      int32[] filtered, int32[] depthwise)
  <uint8 zero = {201}, float step = {0.5}> {
  dense = MatMul(x, floats)
  wide = Cast<to = 1>(float16s)
  halves = MatMul(x, wide)
  dequantized = DequantizeLinear<axis = 0, block_size = 32>(bytes, block_scales)
  blocks = MatMul(x, dequantized)
  values = DequantizeLinear(codes, step, zero)
  weights = DequantizeLinear<axis = 1>(bytes, scales, zeros)
  layer = MatMul(values, weights)
  general = MatMulInteger(codes, late, zero, zeros)
  filtered = ConvInteger<pads = [1, 1, 1, 1]>(image, filters, zero)
  depthwise = ConvInteger<pads = [1, 1, 1, 1], group = 6>(image, taps, zero)
}"""
# For each family, the header that selects it, and the line after which it goes.
SELECTIONS = {
    "odd_floats.hpp": ("float_microkernel.hpp", '/floats_portable.hpp"\n'),
    "odd_bytes.hpp": ("instruction_sets.hpp", '/instructions_vnni.hpp"\n'),
}


def integers(random: np.random.Generator, low: int, high: int, shape, kind) -> np.ndarray:
    return random.integers(low, high, shape).astype(kind)


@pytest.fixture(scope="module")
def model() -> onnx.ModelProto:
    """Its floats are small whole numbers and powers of two, so every sum is exact in any order."""
    random = np.random.default_rng(0)
    model = onnx.parser.parse_model(GRAPH)
    weights = {
        "floats": integers(random, -9, 9, (602, 83), np.float32),
        "float16s": integers(random, -9, 9, (602, 83), np.float16),
        "bytes": integers(random, -128, 128, (602, 83), np.int8),
        "block_scales": 2 ** integers(random, -1, 2, (19, 83), np.float32),
        "scales": 2 ** integers(random, -3, 3, 83, np.float32),
        "zeros": integers(random, -20, 20, 83, np.int8),
        "filters": integers(random, -128, 128, (21, 6, 3, 3), np.int8),
        "taps": integers(random, -128, 128, (6, 1, 3, 3), np.int8),
    }
    model.graph.initializer.extend(onnx.numpy_helper.from_array(v, k) for k, v in weights.items())
    return model


@pytest.fixture(scope="module")
def generated(model: onnx.ModelProto, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("families")
    onnx.save(model, folder / "net.onnx")
    onnxconv(folder / "net.onnx", "-o", folder / "generated", "--c-api")
    source = (folder / "generated/net.cpp").read_text()
    for kernel in ("linear", "half_linear", "block_linear", "quantized_linear", "matmul_integer"):
        assert f" {kernel}(ctx" in source
    for family, (header, previous) in SELECTIONS.items():
        kernels = folder / "generated" / KERNELS
        shutil.copy(HERE / "families" / family, kernels)
        text = (kernels / header).read_text()
        line = f'#include "onnxconv/kernels/{family}"\n'
        (kernels / header).write_text(text.replace(previous, previous + line))
    return folder / "generated"


@pytest.mark.parametrize("left", ["int8_t", "int16_t"])
def test_a_new_family_gives_the_right_results(model, generated, left, capfd, package):
    family = (HERE / "families/odd_bytes.hpp").read_text()
    (generated / KERNELS / "odd_bytes.hpp").write_text(family.replace("= int8_t;", f"= {left};"))
    build = cmake_build(HERE / "library", generated.parent / "build", GENERATED=generated)
    net = package.Model(build / "net.so", generated / "net.safetensors")
    random = np.random.default_rng(1)
    for rows in (1, 3, 7, 59):
        inputs = {
            "x": integers(random, -9, 9, (rows, 602), np.float32),
            "codes": integers(random, 0, 256, (rows, 602), np.uint8),
            "late": integers(random, -128, 128, (602, 83), np.int8),
            "image": integers(random, 0, 256, (1, 6, rows, 5), np.uint8),
        }
        found = net.run(inputs)
        expected = ReferenceEvaluator(model).run(None, inputs)
        for output, values in zip(model.graph.output, expected, strict=True):
            np.testing.assert_array_equal(found[output.name], values, output.name)
    said = capfd.readouterr().err
    assert "floats in tiles of 5 rows" in said
    assert f"left of {8 if left == 'int8_t' else 16} bits in tiles of 7 rows" in said


def test_a_model_of_floats_gets_no_code_for_bytes(convert):
    folder = convert("g (float[m, k] a, float[k, n] b) => (float[] y) { y = MatMul(a, b) }")
    names = [file.name for file in (folder / KERNELS).iterdir()]
    assert "product_driver.cpp" in names
    assert [name for name in names if any(s in name for s in ("byte", "instr", "integ"))] == []
