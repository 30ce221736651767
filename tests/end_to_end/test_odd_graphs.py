"""Graphs of unusual form give ONNX Runtime's results, from code that compiles without a warning."""

import itertools
import json
import os
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from tests.end_to_end.support import onnxconv, parse, run

X = np.random.default_rng(0).normal(size=(3, 4)).astype(np.float32)
VALUES = {"flag": np.array(True), "trips": np.array(3)}
TABLE = "float[4] t = {1, -2, 3, 0.5}"
CASES = {}


def case(function):
    CASES[function.__name__] = function
    return function


def graph(steps, outputs="float[] y", inputs="float[n, m] x", weights=""):
    """A line of `steps` may begin with a module path and a bar."""
    lines = [line.rpartition("|") for line in steps]
    body = "\n".join(text for _, _, text in lines)
    model = parse(f"g ({inputs}) => ({outputs}) {f'<{weights}>' if weights else ''} {{ {body} }}")
    for number, (node, (path, _, _)) in enumerate(zip(model.graph.node, lines, strict=True)):
        node.name = f"/{path}/{node.op_type}_{number}" if path else ""
    return model


def chain(path, first, last, length):
    """Steps that no rewrite joins, and that keep their operand's information."""
    names = [first, *(f"{last}_{i}" for i in range(length - 1)), last]
    return [
        f"{path}|{result} = LogSoftmax<axis = {i % 2}>({operand})"
        for i, (operand, result) in enumerate(itertools.pairwise(names))
    ]


def branch(name, result, step):
    return f"{name}_branch = {name} () => (float[] {result}) {{ {result} = {step} }}"


@case
def no_inputs():
    steps = ["y = Softmax(t)", "z = Identity(t)", "k = Constant<value_int = 3>()"]
    return graph(steps, "float[] y, float[] z, int64 k", "", TABLE)


@case
def outputs_known_from_shapes():
    steps = ["s = Shape(x)", "k = Size(x)", "f = Cast<to = 1>(s)", "b = Greater(s, k)"]
    steps += ["i = Cast<to = 6>(s)", "h = Cast<to = 10>(k)"]
    outputs = "int64[] s, int64 k, float[] f, bool[] b, int32[] i, float16 h"
    return graph(steps, outputs, "float[n, m] x, float[] unused")


@case
def unused_results():
    steps = ["a, b = Split<axis = 1>(x)", "top, at = TopK(b, two)", "s = Shape(a)"]
    steps += ["u, i, back, counts = Unique(x)", "k = Size(counts)", "y, mask = Dropout(x)"]
    return graph(steps, "int64[] at, int64[] s, int64 k, bool[] mask", weights="int64[1] two = {2}")


@case
def load_time_results():
    steps = ["top, at = TopK(t, two)", "sorted, i, back, counts = Unique(t)", "e = Softmax(top)"]
    steps += ["p, q = Split(e)"]
    steps += [
        f"y = If(flag) <{branch('then', 'a', 'Mul(x, p)')}, {branch('else', 'b', 'Add(x, q)')}>"
    ]
    outputs = "float[] y, int64[] at, float[] top, float[] sorted"
    return graph(steps, outputs, "float[n, m] x, bool flag", TABLE + ", int64[1] two = {2}")


@case
def block_without_context():
    steps = chain("head", "x", "a", 14)
    steps += ["views|b = Unsqueeze(a, one)", "views|c = Flatten<axis = 0>(b)"]
    steps += ["views|d = Unsqueeze(c, one)", "views|e = Flatten<axis = 2>(d)"]
    steps += chain("tail", "e", "y", 14)
    return graph(steps, "float[] y, float[] b, float[] c, float[] d", weights="int64[1] one = {1}")


@case
def values_cross_blocks():
    body = """body = b (int64 i, bool go, float[] v) => (bool on, float[] next, float[] seen) {
        on = Identity(go)  next = Add(v, c)  seen = Mul(next, p) }""".replace("\n", " ")
    steps = [*chain("one", "x", "a", 5), "one|p, q = Split<axis = 1>(a)", "one|r = Greater(x, t)"]
    steps += ["one|found = NonZero(r)", "one|size = Shape(found)", *chain("two", "q", "b", 2)]
    steps += chain("one", "b", "c", 6) + chain("two/inner", "c", "d", 9)
    steps += [f"two|e, all = Loop(trips, , d) <{body}>"]
    steps += [
        f"two|f = If(flag) <{branch('then', 'g', 'Abs(e)')}, {branch('else', 'h', 'Neg(x)')}>"
    ]
    steps += ["three|ones = ConstantOfShape(size)", "three|j = Shape(f)", "three|k = Expand(f, j)"]
    steps += chain("three", "k", "y", 9)
    outputs = "float[] y, float[] all, float[] ones"
    return graph(steps, outputs, "float[n, m] x, bool flag, int64 trips", TABLE)


@case
def blocks_inside_a_loop():
    steps = ["first|on = Identity(go)", "first|count = Cast<to = 1>(i)", "first|a = Mul(v, count)"]
    steps += ["first|b = Add(a, t)", *chain("first", "b", "c", 12), "first|s = Shape(c)"]
    steps += ["second|d = Concat<axis = 0>(c, x)", *chain("second", "d", "next", 12)]
    steps += ["third|e = Expand(t, s)", "third|f = Add(e, v)", "third|seen = ReduceMax(f)"]
    body = graph(steps, "bool on, float[] next, float[] seen", "int64 i, bool go, float[] v")
    model = graph(
        ["y, all = Loop(trips, , x)"], "float[] y, float[] all", "float[n, 4] x, int64 trips", TABLE
    )
    model.graph.node[0].attribute.append(onnx.helper.make_attribute("body", body.graph))
    return model


@case
def blocks_named_like_kernels():
    steps = [*chain("stem", "x", "a", 22), "stem|b = Concat<axis = 0>(a, a)"]
    steps += ["|c = Max(b, t)", "|d = ReduceMax<axes = [0]>(c)"]
    steps += [*chain("reduce_sum", "d", "e", 3), "|f = Concat<axis = 0>(e, c)"]
    steps += [*chain("softmax", "f", "g", 4), "|h = Concat<axis = 0>(g, c)"]
    return graph(steps + chain("htole32", "h", "y", 5), weights=TABLE)


@case
def blocks_named_by_letters():
    names = [*(f"b{i}" for i in range(160)), "a", "x", "w"]
    steps = []
    for i, name in enumerate(names):
        steps += chain(name, f"v{i}", f"v{i + 1}", 3)
    return graph(steps, f"float[] v{len(names)}", "float[n, m] v0")


@case
def dim_at_the_edge_of_a_part():
    """Each block needs a new dim, as does the last step, so the dim is defined before its call."""
    steps = []
    weights = ["int64[1] zero = {0}"]
    for i in range(90):
        weights.append(f"int64[1] k{i} = {{{1000 - i}}}")
        steps += chain(f"b{i}", f"v{i}" if i else "x", f"a{i}", 2)
        steps += [f"b{i}|s{i} = Shape<end = 1>(x)", f"b{i}|m{i} = Min(s{i}, k{i})"]
        steps += [f"b{i}|v{i + 1} = Slice(a{i}, zero, m{i}, zero)"]
    steps += [f"sizes = Concat<axis = 0>({', '.join(f'm{i}' for i in range(90))})"]
    return graph(steps, "float[] v90, int64[] sizes", weights=", ".join(weights))


@case
def hostile_names():
    names = ["a", "b", "x", "w", "ctx", "softmax", "Tensor", "si_pid", "st_mtime", "h_errno", "EOF"]
    names += ['q"uote', "slash\\", "line\nbreak", "*/ /* //", "??/", "\1r0\2", "名前", "n" * 500]
    names += ["_", "__LINE__", "0", "weights_", "opened", "file", "math", "Outputs", "int_fast8_t"]
    make, info = onnx.helper.make_node, onnx.helper.make_tensor_value_info
    nodes, weights = [], []
    for name in names:
        weights.append(onnx.numpy_helper.from_array(X[0] + len(weights), name + "."))
        nodes.append(make("Mul", [name, name + "."], [name + "-"], f"/{name}/Mul"))
        nodes.append(make("Tanh", [name + "-"], [name + " "], f"/{name}/Tanh"))
    inputs = [info(name, 1, [name, 4]) for name in names]
    outputs = [info(name + " ", 1, None) for name in names]
    model = graph([])
    model.graph.CopyFrom(onnx.helper.make_graph(nodes, "g", inputs, outputs, weights))
    return model


def write_case(model, folder):
    data = folder / "test_data_set_0"
    data.mkdir(parents=True)
    onnx.save(model, folder / "model.onnx")
    feed = {each.name: VALUES.get(each.name, X) for each in model.graph.input}
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    outputs = onnxruntime.InferenceSession(folder / "model.onnx", options).run(None, feed)
    for kind, arrays in (("input", feed.values()), ("output", outputs)):
        for position, array in enumerate(arrays):
            onnx.save_tensor(onnx.numpy_helper.from_array(array), data / f"{kind}_{position}.pb")


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    for name, make in CASES.items():
        write_case(make(), folder / name)
    strict = {**os.environ, "CXXFLAGS": "-Wall -Wextra -Werror"}
    result = onnxconv("verify", folder, "--json", "--max-error", "1e-4", status=None, env=strict)
    return {each["name"].split("/")[-1]: each for each in json.loads(result.stdout)}


@pytest.mark.parametrize("name", CASES)
def test_graph(verdicts, name):
    assert verdicts[name]["passed"], verdicts[name]["message"]


@pytest.mark.parametrize("compiler", ["/usr/bin/g++", "/usr/bin/clang++"])
def test_the_system_compilers_take_a_slice_of_the_first_axis(convert, compiler):
    if not Path(compiler).exists():
        pytest.skip(f"needs {compiler}")
    weights = "int64[1] zero = {0}, int64[1] two = {2}"
    folder = convert(graph(["y = Slice(x, zero, two, zero)"], weights=weights))
    run(compiler, "-std=c++20", "-fsyntax-only", "-I", folder, folder / "net.cpp")


def test_blocks_keep_clear_of_the_included_kernels(convert):
    """A call would find them through the types of its arguments."""
    source = (convert(blocks_named_like_kernels()) / "net.cpp").read_text()
    assert "View<float> block_reduce_sum(" in source


def test_a_thousand_outputs_compile(convert):
    outputs = ", ".join(f"float[] y_{i}" for i in range(1000))
    folder = convert(graph(chain("", "x", "y", 1001), outputs))
    run(
        os.environ.get("CXX", "g++"),
        "-std=c++20",
        "-fsyntax-only",
        "-I",
        folder,
        folder / "net.cpp",
    )
