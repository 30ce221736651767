"""--device vulkan through each command, CMake and Python, on whichever driver there is."""

import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from tests.end_to_end.suites import BUILD
from tests.end_to_end.support import ROOT, cmake_build, onnxconv, parse, run
from tests.end_to_end.test_state import CACHE, DECODER, ODD, logits_of
from tests.end_to_end.test_structure import write_case

ON_DEVICE = ["--device", "vulkan"]
WHOLLY = [*ON_DEVICE, "--no-fallback"]
X = np.linspace(-2, 2, 12, dtype=np.float32).reshape(3, 4)


def network(activation="Tanh"):
    """A kernel's own shader runs the Softmax, and one that is made for the model runs the rest."""
    return parse(f"""g (float[n, 4] x) => (float[n, 4] y) {{
      odds = Softmax(x)  a = {activation}(odds)  y = Mul(a, x) }}""")


# No device has Det.
MIXED = parse("g (float[n, 2, 2] x) => (float[n] y) { a = Softmax(x)  y = Det(a) }")
FOLDED = parse("g (float[2, 3] x) => (int64[2] y) { y = Shape(x) }")


def expected(activation="Tanh"):
    session = onnxruntime.InferenceSession(network(activation).SerializeToString())
    return session.run(None, {"x": X})[0]


def save(model, file):
    onnx.save(model, file)
    return file


def as_json(*arguments, **options):
    return json.loads(onnxconv(*arguments, "--json", **options).stdout)


@pytest.fixture
def model(tmp_path):
    return save(network(), tmp_path / "net.onnx")


def test_run_gives_the_outputs(model, tmp_path):
    np.savez(tmp_path / "in.npz", x=X)
    onnxconv("run", model, "--inputs", tmp_path / "in.npz", "--outputs", tmp_path / "out", *WHOLLY)
    np.testing.assert_allclose(np.load(tmp_path / "out/y.npy"), expected(), 1e-5, 1e-6)


def test_verify_tells_where_the_steps_ran(tmp_path):
    # Two have one name, and shaders of one name that differ.
    models = {"a": network(), "b": network("Sigmoid"), "c": MIXED, "d": FOLDED}
    for name, each in models.items():
        (tmp_path / name).mkdir()
        save(each, tmp_path / name / "model.onnx")
    cases = as_json("verify", tmp_path, *ON_DEVICE)
    assert [case["device_steps"] > 0 for case in cases] == [True, True, True, False]
    assert [len(case["fallbacks"]) for case in cases] == [0, 0, 1, 0]
    assert "Det" in cases[2]["fallbacks"][0]
    [refused] = as_json("verify", tmp_path / "c", *WHOLLY, status=1)
    assert refused["stage"] == "convert"


def test_verify_fills_and_reads_a_state_on_the_device(tmp_path):
    write_case(DECODER, tmp_path / "decoder")
    onnxconv("verify", tmp_path, CACHE, "--max-error=1e-4", *ON_DEVICE)


@pytest.mark.parametrize("flag", [False, True])
def test_verify_sees_a_member_that_stays_on_the_device(tmp_path, flag):
    np.savez(tmp_path / "in.npz", flag=flag)
    options = ["--state=*_in=*_out", "--inputs", tmp_path / "in.npz"]
    onnxconv("verify", save(parse(ODD), tmp_path / "odd.onnx"), *options, *ON_DEVICE)


def test_a_mismatch_is_traced_on_the_device(model, tmp_path):
    odds = np.exp(X) / np.exp(X).sum(1, keepdims=True)
    values = {"x": X, "odds": odds, "a": np.sin(odds), "y": np.sin(odds) * X}
    np.savez(tmp_path / "values.npz", **values)
    options = ["--expected", tmp_path / "values.npz", "--repro", tmp_path / "repro"]
    [case] = as_json("verify", model, *options, *WHOLLY, status=1)
    assert case["trace"]["value"] == "a"
    assert "--device=vulkan" in (tmp_path / "repro/data.json").read_text()


def test_inspect_lists_what_falls_back(tmp_path):
    file = save(MIXED, tmp_path / "net.onnx")
    summary = as_json("inspect", file, *ON_DEVICE)
    assert (summary["device_steps"], len(summary["fallbacks"])) == (1, 1)
    printed = onnxconv("inspect", file, *WHOLLY, status=1).stdout
    assert "Det" in printed.partition("fall back on the CPU")[2]
    assert "device_steps" not in as_json("inspect", file)


def test_bench_counts_a_warm_call(model):
    figures = as_json("bench", model, "--runs", "2", *WHOLLY)
    device = figures["device"]
    counts = [device[key] for key in ("submits", "dispatches", "new_pipelines", "allocations")]
    assert counts == [1, 2, 0, 0]
    assert "buffer_bytes" not in figures
    printed = onnxconv("bench", model, "--runs", "2", *WHOLLY).stdout
    assert device["name"] in printed
    assert ("is software" in printed) == device["is_software"]


def test_what_a_loop_does_not_change_is_copied_once(tmp_path):
    model = parse("""g (float[2, 2] x) => (float y) <int64 turns = {50}, float zero = {0}> {
      odds = Softmax(x)
      y = Loop(turns, , zero) <body = b (int64 i, bool go, float sum) => (bool on, float next) {
        on = Identity(go)
        d = Det(odds)
        next = Add(sum, d) }> }""")
    options = "--runs=1", "-O0", *ON_DEVICE
    figures = as_json("bench", save(model, tmp_path / "net.onnx"), *options)
    assert figures["device"]["submits"] == 1


@pytest.mark.parametrize(("bits", "subgroup", "workgroup"), [(128, 4, 16), (512, 16, 256)])
def test_the_variables_of_the_suites_change_the_sizes(model, bits, subgroup, workgroup):
    variables = {
        "ONNXCONV_VULKAN_DEVICE": "llvmpipe",
        "LP_NATIVE_VECTOR_WIDTH": str(bits),
        "ONNXCONV_VULKAN_WORKGROUP": str(workgroup),
    }
    device = as_json("bench", model, "--runs=1", *WHOLLY, env=os.environ | variables)["device"]
    assert (device["subgroup"], device["workgroup"]) == (subgroup, workgroup)


def test_a_profile_has_each_step_in_one_submit(model):
    figures = as_json("bench", model, "--dim", "n=300", "--runs", "2", "--profile", *WHOLLY)
    [softmax] = [step for step in figures["steps"] if "softmax" in step["kind"]]
    assert softmax["ms"] > 0
    assert figures["device"]["submits"] == 1


def test_quantize_takes_no_device(model):
    assert "--device" in onnxconv("quantize", model, *ON_DEVICE, status=2).stderr


def test_an_unknown_device_is_wrong_usage(model):
    assert "vulkan" in onnxconv("bench", model, "--device", "vulcan", status=2).stderr


def test_missing_tools_are_named_and_only_a_device_needs_them(model, tmp_path):
    """In an installation that knows of no environment."""
    own = tmp_path / "lib/onnxconv"
    own.mkdir(parents=True)
    (own / "plugins").symlink_to(BUILD / "lib/onnxconv/plugins")
    tools = json.loads((BUILD / "lib/onnxconv/tools.json").read_text())
    (own / "tools.json").write_text(json.dumps(tools | {"libraries": ""}))
    (tmp_path / "bin").mkdir()
    program = shutil.copy(BUILD / "bin/onnxconv", tmp_path / "bin")
    bare = {"HOME": os.environ["HOME"], "PATH": str(tmp_path / "bin")}

    run(program, model, "-o", tmp_path / "out", *WHOLLY, env=bare)
    assert "glslang-tools" in run(program, "bench", model, *WHOLLY, env=bare, status=1).stderr

    (tmp_path / "bin/glslang").symlink_to(shutil.which("glslang"))
    (tmp_path / "include/vulkan").mkdir(parents=True)
    (tmp_path / "include/vulkan/vulkan_core.h").write_text("#define VK_HEADER_VERSION 239\n")
    if not any(Path(top, "include/vulkan").exists() for top in ("/usr", "/usr/local")):
        message = run(program, "bench", model, *WHOLLY, env=bare, status=1).stderr
        assert "vulkan_core.h is older" in message
        assert "libvulkan-dev" in message


def test_python_keeps_a_state_in_a_compiled_library(package, tmp_path):
    file = save(DECODER, tmp_path / "decoder.onnx")
    decoder = package.Model(package.build(file, tmp_path, CACHE, device="vulkan"))
    state, tokens, seen = decoder.new_state(), [3, 1, 4, 1, 5], 0
    for length, logits in enumerate(logits_of(tokens), start=3):
        ids = np.array([tokens[seen:length]])
        (found,) = decoder(ids, np.ones((1, length), int), ids, state=state)
        np.testing.assert_allclose(found[0, -1], logits, 1e-4, 1e-4)
        seen = length


def test_a_member_stays_as_it_is_though_the_cpu_computes_it(package, tmp_path):
    model = parse("""g (float[1, 2, 2] x, bool cached, float[1] kept_in)
      => (float[1] y, float[] kept_out) {
      kept_out = If(cached) <
        then_branch = t () => (float[] same) { same = Constant<value = float[0] {}>() },
        else_branch = e () => (float[] fresh) { fresh = Det(x) }>
      y = Neg(kept_in) }""")
    file = save(model, tmp_path / "net.onnx")
    with pytest.warns(UserWarning, match="Det"):
        net = package.Model(package.build(file, tmp_path, "--state=*_in=*_out", device="vulkan"))
    state, x = net.new_state(), np.float32([[[2, 0], [0, 3]]])
    found = [net(x, cached, state=state)[0].item() for cached in (False, True, True)]
    assert found == [0, -6, -6]


def test_a_session_takes_the_device_and_python_ends_cleanly(package, model):
    script = f"""import numpy, onnxconv
session = onnxconv.InferenceSession({str(model)!r}, device="vulkan", no_fallback=True)
print(*session.run(None, {{"x": numpy.float32({X.tolist()})}})[0].ravel())"""
    printed = run(sys.executable, "-c", script, cwd=ROOT / "apps/python").stdout
    np.testing.assert_allclose(np.loadtxt([printed]), expected().ravel(), 1e-5, 1e-6)
    with pytest.raises(package.Error, match="Det"):
        package.InferenceSession(MIXED, device="vulkan", no_fallback=True)


@pytest.mark.parametrize("target", ["wasm32-wasi", "aarch64-macos"])
def test_a_system_without_a_driver_is_refused(model, tmp_path, target):
    result = onnxconv("compile", model, "-o", tmp_path, "--target", target, *WHOLLY, status=2)
    assert "a driver for Linux or Windows" in result.stderr


def write_project(folder, arguments):
    """The package is an installation's, but for the command."""
    (folder / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.25)
project(app CXX)
add_executable(onnxconv::onnxconv IMPORTED)
set_target_properties(onnxconv::onnxconv PROPERTIES IMPORTED_LOCATION "{BUILD}/bin/onnxconv")
include("{ROOT}/sdk/cmake/OnnxconvModel.cmake")
onnxconv_add_model(classifier MODEL net.onnx {arguments})
add_executable(app "{ROOT}/tests/cross/hosted.cpp")
target_link_libraries(app PRIVATE classifier)
""")


def test_cmake_builds_the_shaders_and_again_when_one_changes(tmp_path):
    write_project(tmp_path, "DEVICE vulkan NO_FALLBACK")
    X.tofile(tmp_path / "x")
    weights = tmp_path / "build/classifier_model/generated/classifier.safetensors"
    for activation in "Sin", "Cos":
        save(network(activation), tmp_path / "net.onnx")
        build = cmake_build(tmp_path, tmp_path / "build", CMAKE_CXX_FLAGS="-Wall -Wextra -Werror")
        printed = run(build / "app", weights, "1", tmp_path / "x", "3", "4").stdout
        found = np.loadtxt(printed.split())
        np.testing.assert_allclose(found, expected(activation).ravel(), 1e-5, 1e-6)
    assert "no work to do" in run("cmake", "--build", build).stdout
    save(MIXED, tmp_path / "net.onnx")
    assert "Det" in run("cmake", "--build", build, status=1).stdout


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        ("DEVICE cuda", [], "cpu or vulkan"),
        ("OPTIONS --device vulkan", [], "give DEVICE"),
        ("DEVICE vulkan", ["-DONNXCONV_BARE=ON"], "runs on Vulkan"),
    ],
)
def test_cmake_refuses_what_cannot_work(tmp_path, arguments, settings, cause):
    write_project(tmp_path, arguments)
    result = run("cmake", "-GNinja", tmp_path, "-B", tmp_path / "build", *settings, status=1)
    assert cause in " ".join(result.stderr.split())
