"""Several generated folders in one program, and what a user's build asks of them."""

import json
import os
import re
from pathlib import Path

import numpy as np
import onnx
import pytest

from tests.end_to_end.support import ROOT, cmake_build, onnxconv, parse, run
from tests.lint import kernel_sources

EIGEN = Path(os.environ["CONDA_PREFIX"]) / "include/eigen3"
QUIET = ["-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Werror"]
X = np.array([[1, 2, 4]], np.float32)
SOFTMAX = np.exp(X) / np.exp(X).sum()
# Each model's folder, its name, its namespace, its nodes and its result.
MODELS = [
    ("a", "first", "onnxconv::models", "y = Softmax(x)", SOFTMAX),
    ("b", "second", "acme::vision", "s = Softmax(x)\ny = Transpose(s)", SOFTMAX.T),
]
PROGRAM = """#include <cstdio>
#include "first.hpp"
#include "second.hpp"
template <class Model>
void show(const Model& model) {
  onnxconv::Context ctx(2);
  const std::array<float, 3> x{1, 2, 4};
  for (const float y : model.forward(ctx, onnxconv::View<float>(x, {1, 3}))) {
    std::printf("%g ", static_cast<double>(y));
  }
  std::puts("");
}
int main() {
  show(onnxconv::models::First("a/first.safetensors"));
  show(acme::vision::Second("b/second.safetensors"));
}
"""
PROJECT = """cmake_minimum_required(VERSION 3.20)
project(program CXX)
add_subdirectory(a)
add_subdirectory(b)
add_executable(program main.cpp)
target_link_libraries(program PRIVATE first second)
"""


@pytest.fixture
def project(tmp_path):
    for folder, name, namespace, nodes, _ in MODELS:
        onnx.save(parse(f"g (float[n, m] x) => (float[] y) {{ {nodes} }}"), tmp_path / "net.onnx")
        options = "--name", name, "--namespace", namespace
        onnxconv(tmp_path / "net.onnx", "-o", tmp_path / folder, *options)
    (tmp_path / "main.cpp").write_text(PROGRAM)
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    return tmp_path


def check(project, program):
    found = np.loadtxt(run(program, cwd=project).stdout.splitlines())
    np.testing.assert_allclose(found, [model[-1].ravel() for model in MODELS], 1e-5)


def compiled_sources(build):
    units = (file.read_text() for file in build.glob("*/*_units/**/*.cpp"))
    return sorted(re.findall(r'#include ".*/(.*)"', "".join(units)))


@pytest.mark.parametrize("isolate", ["ON", "OFF"])
def test_models_share_their_kernels_and_stay_optimised_in_debug(project, isolate, monkeypatch):
    monkeypatch.setenv("PATH", f"{ROOT / 'build/bin'}:{os.environ['PATH']}")
    settings = {
        "CMAKE_BUILD_TYPE": "Debug",
        "CMAKE_CXX_FLAGS": " ".join(QUIET),
        "CMAKE_CXX_FLAGS_DEBUG": "",
        "CMAKE_DISABLE_FIND_PACKAGE_Eigen3": "ON",
        "CMAKE_EXPORT_COMPILE_COMMANDS": "ON",
        "ONNXCONV_ISOLATE": isolate,
    }
    build = cmake_build(project, project / "build", **settings)
    check(project, build / "program")
    names = {file.name for file in project.glob("?/onnxconv/*/*.cpp")}
    assert compiled_sources(build) == sorted(names)

    def optimised():
        entries = json.loads((build / "compile_commands.json").read_text())
        assert all(str(EIGEN) in entry["command"] for entry in entries)
        return {Path(entry["file"]).name for entry in entries if " -O2" in entry["command"]}

    assert {"first.cpp", "kernels_1.cpp", "runtime.cpp"} <= optimised()
    run("cmake", build, "-DONNXCONV_DEBUG=ON")
    assert optimised() == set()


def test_a_model_whose_kernel_was_edited_keeps_its_own(project):
    build = cmake_build(project, project / "build")
    kernel = project / "b/onnxconv/kernels/softmax.cpp"
    kernel.write_text(
        kernel.read_text() + '#include <cstdio>\nconst int said = std::fputs("edited", stderr);\n'
    )
    run("cmake", "--build", build)
    assert compiled_sources(build).count("softmax.cpp") == 2
    check(project, build / "program")
    assert run(build / "program", cwd=project).stderr == "edited"


def test_two_folders_link_without_cmake(project):
    sources = sorted(project.rglob("*.cpp"))
    run("g++", "-std=c++20", "-Ia", "-Ib", "-I", EIGEN, *sources, "-o", "program", cwd=project)
    check(project, project / "program")


@pytest.mark.parametrize("compiler", ["/usr/bin/g++", "/usr/bin/clang++"])
def test_a_callers_headers_are_quiet(project, compiler):
    if not Path(compiler).exists():
        pytest.skip(f"needs {compiler}")
    includes = "-Ia", "-Ib", "-isystem", EIGEN, "-include", "onnxconv/runtime/matrix.hpp"
    run(compiler, "-std=c++20", "-fsyntax-only", *QUIET, *includes, "main.cpp", cwd=project)


@pytest.mark.parametrize("namespace", ["", "a::", "class", "std::x", "a b", "a;int x", "onnxconv"])
def test_a_namespace_must_be_one_of_the_users(namespace, tmp_path):
    model = ROOT / "docs/examples/digits/digits.onnx"
    result = onnxconv(model, "-o", tmp_path / "out", "--namespace", namespace, status=2)
    assert "--namespace" in result.stderr


def test_all_kernels_compile_as_one(tmp_path):
    headers = sorted(ROOT.glob("build/include/onnxconv/kernels/*.hpp"))
    lines = [f'#include "{file}"\n' for file in headers if file.exists()]
    lines += [f'#include "{file}"\n' for file in kernel_sources.sources()]
    flags = (
        "-std=c++20",
        "-march=native",
        "-fsyntax-only",
        "-Wall",
        "-Werror",
        "-Wno-subobject-linkage",
    )
    run(
        "g++",
        *flags,
        "-I",
        ROOT / "build/include",
        "-I",
        kernel_sources.fake_shaders(tmp_path),
        "-isystem",
        EIGEN,
        "-xc++",
        "-",
        input="".join(lines),
    )


def test_the_lint_finds_what_would_clash(tmp_path):
    local = "namespace {\nint helper(int x) { return x; }\n}  // namespace\n"
    (tmp_path / "a.cpp").write_text(local + "ONNXCONV_SHARED void marked() {}\n")
    (tmp_path / "b.cpp").write_text(local + "void unmarked() {}\n")
    unmarked, clash = kernel_sources.faults(sorted(tmp_path.iterdir()))
    assert "b.cpp:4: unmarked" in unmarked
    assert "local name helper" in clash
