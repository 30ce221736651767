"""The ways to call generated code, from C and from C++, under the thread sanitizer."""

import json
import os
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from tests.end_to_end.support import cmake_build, onnxconv, run, with_random_weights

PROJECT = Path(__file__).parent / "interface"
FLAGS = "-Wall -Wextra -Werror -fsanitize=thread -Wno-tsan"
EIGEN = Path(os.environ["CONDA_PREFIX"]) / "include/eigen3"


def make_model(seed):
    return with_random_weights(PROJECT / "lookup.onnxtxt", 3, seed)


def generate(folder, seed, *options):
    onnx.save(make_model(seed), folder / "lookup.onnx")
    generated = folder / "the model's folder"
    onnxconv(folder / "lookup.onnx", "-o", generated, "--c-api", "--embed-weights", *options)
    return generated


def offsets(rows):
    return (np.arange(rows * 64, dtype=np.float32) % 17 / 8 - 1).reshape(rows, 64)


def expected_scores(ids, seed=0):
    session = onnxruntime.InferenceSession(make_model(seed).SerializeToString())
    inputs = {"ids": np.array(ids), "offsets": offsets(len(ids)), "words": np.array(["word"])}
    return session.run(["scores"], inputs)[0]


def check(found, expected):
    np.testing.assert_allclose(found, expected.ravel(), 0, 1e-5 * abs(expected).max())


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("lookup"), 0)


@pytest.fixture(scope="module")
def build(generated):
    if not Path("/usr/bin/g++").exists():
        pytest.skip("needs /usr/bin/g++")
    return cmake_build(
        PROJECT,
        generated.parent / "build",
        GENERATED=generated,
        CMAKE_C_COMPILER="/usr/bin/gcc",
        CMAKE_CXX_COMPILER="/usr/bin/g++",
        CMAKE_C_FLAGS=FLAGS,
        CMAKE_CXX_FLAGS=FLAGS,
    )


def run_checked(*command, **options):
    # GCC 12's sanitizer cannot start under the widest address randomisation.
    return run("setarch", "-R", *command, **options)


@pytest.fixture(scope="module")
def from_c(build, generated):
    return json.loads(run_checked(build / "from_c", generated / "lookup.safetensors").stdout)


@pytest.fixture(scope="module")
def from_cpp(build):
    return json.loads(run_checked(build / "from_cpp").stdout)


def test_c_sees_the_ports(from_c):
    assert from_c["inputs"] == [["ids", 7, -1], ["offsets", 1, -1, 64], ["words", 8, -1]]
    assert from_c["outputs"] == [["scores", 1, -1, 48], ["echo", 8, -1]]


def test_c_gets_outputs_that_outlive_the_context(from_c):
    check(from_c["scores"], expected_scores([7, -1]))
    assert from_c["scores_type"] == [1, 2, 2, 48]
    assert from_c["echo"] == ["one", "", "a longer word, i"]
    assert from_c["later_call"] == "succeeded"


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        ("index", 'lookup: index 10 is out of range for size 10, in the node that computes "'),
        ("dim", "input offsets has the shape [2, 63], but dim 1 must be 64"),
        ("shared_dim", "the dim batch is 1 in input offsets, but 2"),
        ("negative_dim", "has a negative dim"),
        ("rank", "must have rank 2"),
        ("huge_rank", "input offsets has the rank 11"),
        ("element", "input ids has the element type INT32, but must have INT64"),
        ("null_data", "the data of input offsets is null"),
        ("misaligned", "the data of input offsets is not aligned"),
        ("null_context", "the context is null"),
        ("input_count", "the model has 3 inputs, but the call has 2"),
        ("output_count", "the model has 2 outputs, but the call has 1"),
        ("missing_file", "cannot open the weights file no such file"),
        ("null_weights", "the weights are null"),
        ("null_model", "the model is null"),
        ("no_threads", "at least one thread"),
    ],
)
def test_c_gets_errors(from_c, misuse, message):
    assert message in from_c[misuse]


def test_c_gets_errors_for_bad_weights_files(build, generated, tmp_path):
    weights = (generated / "lookup.safetensors").read_bytes()
    other = generate(tmp_path, 0, "-O0") / "lookup.safetensors"
    for contents, message in [
        (b"", "is empty"),
        (weights[:5], "not an onnxconv weights file"),
        (weights[:100], "truncated"),
        (weights[:-1], "truncated"),
        (weights + b"\0", "damaged"),
        (b"\xff" * 8 + weights[8:], "damaged"),
        (other.read_bytes(), "another model"),
    ]:
        (tmp_path / "weights").write_bytes(contents)
        assert message in run_checked(build / "from_c", tmp_path / "weights", status=1).stderr
    assert "Is a directory" in run_checked(build / "from_c", tmp_path, status=1).stderr


def test_threads_share_a_model(from_cpp):
    for thread in range(4):
        check(from_cpp[f"thread_{thread}"], expected_scores(np.arange(200) % 10))


def test_matrices_keep_their_rows_and_columns(from_cpp):
    expected = expected_scores(np.arange(200) % 10)
    check(from_cpp["column_major"], expected.T)
    check(from_cpp["column"], expected[:, 3])
    check(from_cpp["rows"], offsets(3)[1:])


def test_a_column_major_matrix_or_an_expression_does_not_compile(generated):
    source = """#include "onnxconv/runtime/matrix.hpp"
      void f(const Eigen::MatrixXf& a, const onnxconv::RowMajorMatrix<float>& b) {
        onnxconv::view_of(a);
        onnxconv::view_of(b.transpose());
        onnxconv::view_of(b + b);
      }"""
    command = ["g++", "-std=c++20", "-fsyntax-only", "-I", generated, "-I", EIGEN, "-xc++", "-"]
    errors = run(*command, input=source, status=1).stderr
    assert errors.count("failed: tensors are row-major") == 2
    assert errors.count("failed: an expression has no elements") == 1


def test_it_runs_in_the_callers_memory(from_cpp):
    check(from_cpp["in_buffer"], expected_scores(np.arange(200) % 10))
    assert from_cpp["growth_after_reserve"] == 0


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        ("short_weights", "truncated"),
        ("moved_weights", "multiple of 64"),
        ("short_vector", "5 elements do not fill the shape [2, 3]"),
        ("block", "has gaps"),
        ("strided", "has gaps"),
        ("small_buffer", "buffer is too small"),
        ("tiny_buffer", "buffer of 10 bytes is too small"),
        ("destination", "the destination has 5 elements, but the shape is [200, 48]"),
    ],
)
def test_cpp_gets_exceptions(from_cpp, misuse, message):
    assert message in from_cpp[misuse]


# This comes last, since it changes what the others use.
def test_embedded_weights_follow_a_retrained_model(build, generated):
    check(json.loads(run_checked(build / "from_c").stdout)["scores"], expected_scores([7, -1]))
    generate(generated.parent, 1)
    run("cmake", "--build", build, "--target", "from_c")
    check(json.loads(run_checked(build / "from_c").stdout)["scores"], expected_scores([7, -1], 1))
