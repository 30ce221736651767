"""Kernel files of several plugins that have the same name."""

import shutil

import numpy as np

from apps.tests.support import COMMAND, floats, save_model, save_named, save_plugin
from tests.end_to_end.support import contents, onnxconv, run

BOTH = "g (float[n] x) => (float[] a, float[] b) { a = Sin(x) b = Cos(x) }"
SOFTMAX = "g (float[n] x) => (float[] a, float[] b) { a = Sin(x) b = Softmax(x) }"

FILLING = """#pragma once
#include "onnxconv/kernels/number.hpp"
#include "onnxconv/runtime/context.hpp"
namespace onnxconv::custom {
inline Tensor<float> kernel(Context& ctx, View<float> x) {
  Tensor<float> y = ctx.reuse(x);
  for (float& element : y) element = number();
  return y;
}
}
"""


def number(value):
    source = f'#include "onnxconv/kernels/number.hpp"\nfloat number() {{ return {value}; }}\n'
    return [("number.hpp", "#pragma once\nfloat number();\n"), ("number.cpp", source)]


def filler(folder, name, op, value):
    kernels = [("filling.hpp", FILLING), *number(value)]
    return save_plugin(folder / name / "plugin.so", name, [(op, "filling.hpp")], kernels=kernels)


def run_unary(folder, op, *options):
    model = save_model(folder, f"g (float[n] x) => (float[] y) {{ y = {op}(x) }}")
    inputs = save_named(folder / "in", x=floats(0))
    result = onnxconv("run", model, "--inputs", inputs, "--outputs", folder / "out", *options)
    return np.load(folder / "out/y.npy")[0], result.stderr


def test_each_plugin_keeps_its_own_file(tmp_path):
    """The two have the same headers, and differ in the .cpp file behind an include."""
    plugins = [*filler(tmp_path, "one", "Sin", 1), *filler(tmp_path, "two", "Cos", 2)]
    assert run_unary(tmp_path, "Sin", *plugins)[0] == 1
    value, printed = run_unary(tmp_path, "Cos", *plugins)
    assert value == 2
    [warning] = printed.splitlines()
    assert all(part in warning for part in ("plugin one", "plugin two", "number.cpp", "keeps"))


def test_a_built_in_op_keeps_the_file_whose_name_a_plugin_has(tmp_path):
    kernels = [("softmax.hpp", FILLING), *number(1)]
    plugins = save_plugin(tmp_path / "p/own.so", "own", [("Sin", "softmax.hpp")], kernels=kernels)
    model = save_model(tmp_path, SOFTMAX)
    inputs = save_named(tmp_path / "in", x=floats(3, 3))
    result = onnxconv("run", model, "--inputs", inputs, "--outputs", tmp_path / "out", *plugins)
    assert "and the SDK each have a kernel file softmax.hpp" in result.stderr
    assert np.load(tmp_path / "out/a.npy").tolist() == [1, 1]
    assert np.load(tmp_path / "out/b.npy").tolist() == [0.5, 0.5]


def test_equal_files_are_one(tmp_path):
    plugins = [*filler(tmp_path, "one", "Sin", 1), *filler(tmp_path, "two", "Cos", 1)]
    assert onnxconv(save_model(tmp_path, BOTH), "-o", tmp_path / "out", *plugins).stderr == ""
    names = [name for name in contents(tmp_path / "out") if "filling" in name]
    assert names == ["onnxconv/kernels/filling.hpp"]


def test_a_plugin_without_ops_replaces_a_file_and_says_so(tmp_path):
    plugins = filler(tmp_path, "one", "Sin", 1)
    plugins += save_plugin(tmp_path / "p/patch.so", "patch", kernels=number(7))
    value, printed = run_unary(tmp_path, "Sin", *plugins)
    assert value == 7
    assert "That of patch replaces the other" in printed


def test_two_built_in_plugins_may_not_share_a_name(tmp_path):
    (tmp_path / "bin").mkdir()
    command = shutil.copy(COMMAND, tmp_path / "bin")
    for name, value in [("one", 1), ("two", 2)]:
        save_plugin(tmp_path / f"lib/onnxconv/plugins/{name}.so", name, kernels=number(value))
    printed = run(command, "ops", status=1).stderr
    assert "the plugin two and the plugin one each have a kernel file number.cpp" in printed
