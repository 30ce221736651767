"""The generated folder builds on its own, with a Debian system's compilers and either Eigen."""

import json
import os
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from tests.end_to_end.support import ROOT, cmake_build, onnxconv, run, with_random_weights

PROGRAM = Path(__file__).parent / "program"
STRICT = ["-Wall", "-Wextra", "-Werror"]
EIGENS = {"3.4": Path("/usr"), "5": Path(os.environ["CONDA_PREFIX"])}
# Between them they cover each instruction set that the kernels have code for.
TOOLCHAINS = [
    ("/usr/bin/g++", "3.4", "native"),
    ("/usr/bin/g++", "5", "x86-64-v3"),
    ("/usr/bin/clang++", "3.4", "x86-64"),
    ("/usr/bin/clang++", "5", "native"),
]


def skip_without(path):
    if not Path(path).exists():
        pytest.skip(f"needs {path}")


def make_model(seed):
    return with_random_weights(PROGRAM / "net.onnxtxt", 2, seed)


def generate(folder, seed, *options):
    folder.mkdir(exist_ok=True)
    onnx.save(make_model(seed), folder / "net.onnx")
    onnxconv(folder / "net.onnx", "-o", folder / "generated", *options)
    return folder / "generated"


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("net"), 0)


@pytest.fixture(scope="module", params=TOOLCHAINS, ids=lambda each: "-".join(each)[9:])
def program(request, generated, tmp_path_factory):
    compiler, eigen, arch = request.param
    eigen_package = EIGENS[eigen] / "share/eigen3/cmake"
    skip_without(compiler)
    skip_without(eigen_package)
    build = tmp_path_factory.mktemp("build")
    settings = {
        "CMAKE_CXX_COMPILER": compiler,
        "CMAKE_CXX_FLAGS": " ".join(STRICT),
        "Eigen3_DIR": eigen_package,
        "GENERATED": generated,
        "ONNXCONV_ARCH": arch,
    }
    return cmake_build(PROGRAM, build, **settings) / "program"


def check_outputs(found, seed):
    pixels = (np.arange(2 * 3 * 18 * 22, dtype=np.float32) % 17 / 8 - 1).reshape(2, 3, 18, 22)
    session = onnxruntime.InferenceSession(make_model(seed).SerializeToString())
    tokens, pooled = session.run(None, {"image": pixels, "flip": np.array(False)})
    for name, expected in {"tokens": tokens, "threaded_tokens": tokens, "pooled": pooled}.items():
        np.testing.assert_allclose(found[name], expected.ravel(), 0, 1e-4 * abs(expected).max())


def test_it_matches_onnx_runtime_and_a_warm_call_does_not_allocate(program, generated):
    found = json.loads(run(program, generated / "net.safetensors").stdout)
    check_outputs(found, 0)
    assert found["cold_allocations"] > 0
    assert found["warm_allocations"] == 0


def test_it_takes_the_weights_of_a_retrained_model(program, tmp_path):
    check_outputs(json.loads(run(program, generate(tmp_path, 1) / "net.safetensors").stdout), 1)


def test_it_refuses_other_weights(program, generated, tmp_path):
    truncated = tmp_path / "truncated"
    truncated.write_bytes((generated / "net.safetensors").read_bytes()[:-4])
    for file, cause in [
        (generate(tmp_path, 0, "-O0") / "net.safetensors", "another conversion"),
        (truncated, "truncated"),
        (tmp_path / "net.onnx", "not an onnxconv weights file"),
        (tmp_path / "missing", "cannot open"),
    ]:
        assert cause in run(program, file, status=1).stderr


@pytest.mark.parametrize("compiler", ["/usr/bin/g++", "/usr/bin/clang++"])
def test_the_sdk_headers_build(compiler, tmp_path):
    skip_without(compiler)
    (tmp_path / "onnxconv").mkdir()
    (tmp_path / "onnxconv/runtime").symlink_to(ROOT / "sdk/runtime")
    (tmp_path / "onnxconv/kernels").symlink_to(ROOT / "plugins/tensor/concat/kernels")
    headers = sorted((ROOT / "sdk/include/onnxconv/sdk").glob("*.hpp"))
    (tmp_path / "all.cpp").write_text("".join(f'#include "{header}"\n' for header in headers))
    check = [compiler, "-fsyntax-only", *STRICT, "-I", ROOT / "sdk/include", "-I", tmp_path]
    run(*check, "-std=c++20", tmp_path / "all.cpp", ROOT / "plugins/tensor/concat/plugin.cpp")
    run(*check, "-xc", ROOT / "sdk/include/onnxconv/abi.h")
