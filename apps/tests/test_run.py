import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from apps.tests.support import (
    as_json,
    floats,
    load_output,
    save_model,
    save_named,
    save_values,
    with_environment,
)
from tests.end_to_end.support import onnxconv


def run(folder, inputs, *options, **keywords):
    save_values(folder / "in", "input", inputs)
    folders = ["--inputs", folder / "in", "--outputs", folder / "out"]
    return onnxconv("run", folder / "model.onnx", *folders, *options, **keywords)


def test_it_runs_from_odd_paths_without_an_environment(tmp_path):
    folder = tmp_path / "a b 'c' \"d\" $e ü"
    save_model(folder)
    bare = {"PATH": "/nonexistent", "TMPDIR": str(folder)}
    kept = ("HOME", "XDG_CACHE_HOME", "ONNXCONV_CACHE")
    bare |= {name: value for name, value in with_environment().items() if name in kept}
    run(folder, [floats(1, 2), floats(3)], "--threads", "2", env=bare, cwd="/")
    np.testing.assert_array_equal(load_output(folder / "out"), floats(1, 2, 3), strict=True)
    assert {file.name for file in folder.iterdir()} == {"model.onnx", "in", "out"}


def test_values_of_every_kind_make_the_round_trip(tmp_path):
    values = {
        "int4[3]": numpy_helper.from_array(np.array([-8, 7, 1], ml_dtypes.int4)),
        "float8e5m2[1]": numpy_helper.from_array(np.array([0.5], ml_dtypes.float8_e5m2)),
        "bool": numpy_helper.from_array(np.array(True)),
        "string[2]": numpy_helper.from_array(np.array(["", "ü\n"], object)),
        "seq(float[n])": numpy_helper.from_list([floats(1), floats()]),
        "optional(float[1])": numpy_helper.from_optional(floats(2)),
        "optional(seq(float[1]))": numpy_helper.from_optional([floats(3)]),
        "optional(int64)": onnx.OptionalProto(),
        "map(int64, float)": numpy_helper.from_dict({1: np.float32(4), 5: np.float32(6)}),
    }
    ports = ", ".join(f"{kind} v{index}" for index, kind in enumerate(values))
    save_model(tmp_path, f"g ({ports}) => ({ports}) {{}}", opset=21)
    run(tmp_path, values.values())
    for index, given in enumerate(values.values()):
        found = type(given).FromString((tmp_path / f"out/output_{index}.pb").read_bytes())
        assert found.name == f"v{index}"
        assert unnamed(found) == unnamed(given)


@pytest.mark.parametrize(("kind", "key"), [("int8", 300), ("int32", 2**57), ("uint16", -1)])
def test_a_key_that_its_type_cannot_hold_is_refused(tmp_path, kind, key):
    port = f"map({kind}, float) m"
    save_model(tmp_path, f"g ({port}) => ({port}) {{}}", opset=21)
    pairs = numpy_helper.from_dict({key: np.float32(4)})
    pairs.key_type = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(kind))
    error = run(tmp_path, [pairs], status=1).stderr
    assert f"input_0.pb: the key {key} of its map does not fit {kind}" in error


def unnamed(message):
    return [line for line in str(message).splitlines() if not line.strip().startswith("name:")]


def test_input_files_keep_their_numbers_when_an_input_becomes_a_constant(tmp_path):
    save_model(tmp_path)
    run(tmp_path, [floats(7, 8), floats(2)], "--value", "a=7,8")
    np.testing.assert_array_equal(load_output(tmp_path / "out"), floats(7, 8, 2))


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ([floats(1)], "input_1.pb"),
        ([floats(1), np.array([1], np.int64)], "holds int64[1]"),
        ([floats(1), floats([1])], "must have rank 1"),
        ([floats(1), onnx.TensorProto(data_type=1, dims=[9])], "holds 0 bytes"),
    ],
)
def test_wrong_inputs_are_named(tmp_path, inputs, cause):
    save_model(tmp_path)
    assert cause in run(tmp_path, inputs, status=1).stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("variables", "cause"),
    [({"CXX": "no-such-compiler"}, "no-such-compiler"), ({"CXXFLAGS": "-fwrong"}, "-fwrong")],
)
def test_the_environment_chooses_the_compiler_and_its_flags(tmp_path, variables, cause):
    save_model(tmp_path)
    result = run(tmp_path, [floats(1), floats(2)], env=with_environment(**variables), status=1)
    assert cause in result.stderr


def test_bench_gives_its_figures(tmp_path):
    inputs = save_values(tmp_path / "in", "input", [np.ones(2**22, np.float32), floats(1)])
    # Filling new memory with junk would make resident what is only reserved.
    plain = with_environment(MALLOC_PERTURB_=0)
    figures = as_json("bench", save_model(tmp_path), "--inputs", inputs, "--runs", "3", env=plain)
    assert 0 < figures["min_ms"] <= figures["median_ms"]
    assert figures["first_result_ms"] > 0
    assert 30 < figures["peak_memory_mb"] < 48  # the input and the output take 16 each


def test_bench_makes_inputs_and_profiles_each_step(tmp_path):
    result = onnxconv("bench", save_model(tmp_path), "--profile", "--dim", "n=1000")
    assert '"b" is made as float[1]' in result.stderr
    assert all(word in result.stdout for word in ("GB/s", "concat", "1 step", "median"))
    figures = as_json("bench", tmp_path / "model.onnx", "--profile", "--dim", "n=1000")
    assert [step["kind"] for step in figures["steps"]] == ["concat"]
    assert figures["kinds"][0]["gb_per_s"] > 0


def test_a_profile_looks_inside_bodies(tmp_path):
    graph = """g (float[n] x, int64 count, bool first) => (float[] y) {
      y = Loop(count, "", x) <body = step (int64 i, bool more, float[n] v) => (bool on, float[] w) {
        on = Identity(more)
        w = If(first) <then_branch = yes () => (float[] a) { a = Add(v, x) },
                       else_branch = no () => (float[] b) { b = Mul(v, x) }>
      }>
    }"""
    inputs = save_named(tmp_path / "in", x=floats(1, 2), count=np.array(3), first=np.array(True))
    steps = as_json("bench", save_model(tmp_path, graph), "--profile", "--inputs", inputs)["steps"]
    assert [step["kind"] for step in steps] == ["add", "If", "Loop"]
    assert steps[0]["name"].endswith("in If in Loop")
    assert [step["gb_per_s"] > 0 for step in steps] == [True, False, False]


def test_a_profile_marks_weights_that_no_layer_took(tmp_path):
    graph = """g (double[n, 2] x) => (double[] y) <double[2, 2] w = {1, 2, 3, 4}> {
      t = MatMul(x, w)
      y = MatMul(t, x)
    }"""
    steps = as_json("bench", save_model(tmp_path, graph), "--profile", "--dim", "n=2")["steps"]
    assert [step["kind"] for step in steps] == ["matmul (general)", "matmul"]


def test_bench_compiles_for_the_processor_that_it_is_given(tmp_path):
    result = onnxconv("bench", save_model(tmp_path), "--march", "abacus", status=1)
    assert "abacus" in result.stderr


@pytest.mark.parametrize("name", ["model.safetensors", "model.so"])
def test_compile_keeps_a_file_that_has_the_name_of_one_of_its_own(tmp_path, name):
    (tmp_path / name).write_bytes(b"the only copy")
    result = onnxconv("compile", save_model(tmp_path), "-o", tmp_path, status=1)
    assert "onnxconv did not write it" in result.stderr
    assert (tmp_path / name).read_bytes() == b"the only copy"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["model.onnx", name]
