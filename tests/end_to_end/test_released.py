"""Plugins built against the first release still work, and its examples build unchanged."""

import re
import shutil

import numpy as np
import onnx
import pytest

from tests.end_to_end.support import ROOT, onnxconv, parse, run
from tests.released.support import build, compile_alone, configure, unpack

# C++ that a plugin may give as its `expression`, and what it means.
FORMULAS = {
    "released::affine<2, 0>($0) + $1": lambda a, b: 2 * a + b,
    "$0-$1": lambda a, b: a - b,
    "$0*$1+1.0F": lambda a, b: a * b + 1,
    "-$0/$1": lambda a, b: -a / b,
    "($0+$1)*($0-$1)": lambda a, b: (a + b) * (a - b),
    "released::subtracts ? $0 - $1 : $0 + $1": lambda a, b: a - b,
    "released::subtracts?$0-$1:$0+$1": lambda a, b: a - b,
    "released::affine<3,1>($0)-$1": lambda a, b: 3 * a + 1 - b,
    "released::affine<3,1>($0)": lambda a, b: 3 * a + 1,
    "$0 * $0 - $1": lambda a, b: a * a - b,
    "$1*$1+$1": lambda a, b: b * b + b,
}

RANDOM = np.random.default_rng(0)
A, B, C = RANDOM.uniform([[[1]], [[3]], [[5]]], [[[2]], [[4]], [[6]]], (3, 5, 19)).astype("f")
WEIGHTS = RANDOM.normal(size=(19, 19)).astype("f")
INPUTS = {"a": A, "b": B, "c": C, "rounds": np.array(5)}


def uses_of(text, meaning):
    """The places where a formula may stand: the nodes that give `y`, and its value."""
    formula = f'released.Formula<text = "{text}">'
    uses = {
        "alone": (f"y = {formula}(a, b)", meaning(A, B)),
        "inside": (f"t = {formula}(a, b) y = Mul(c, t)", C * meaning(A, B)),
        "outside": (f"t = Add(a, c) u = Sub(b, c) y = {formula}(t, u)", meaning(A + C, B - C)),
        "in_itself": (f"t = {formula}(a, b) y = {formula}(t, t)", meaning(*[meaning(A, B)] * 2)),
    }
    if "$0" in text:
        uses["with_a_number"] = (f"t = Neg(a) y = {formula}(t, minus_two)", meaning(-A, -2))
        unary = formula.replace("$1", "2.0F")
        layer = f"t = MatMul(a, weights) u = {unary}(t) y = Neg(u)"
        uses["after_a_layer"] = (layer, -meaning(A @ WEIGHTS, 2))
    return uses


CASES = {
    f"{use}_{number}": case
    for number, formula in enumerate(FORMULAS.items())
    for use, case in uses_of(*formula).items()
} | {
    "rewritten": (
        "t = released.Halve(a) u = Neg(t) v = LeakyRelu<alpha = 0.25>(u) y = Sigmoid(v)",
        1 / (1 + np.exp(A / 8)),
    ),
    "magnitude": ("t = Mul(a, a) u = Mul(b, b) v = Add(t, u) y = Sqrt(v)", np.hypot(A, B)),
    "loop": (
        """y = released.Alternate<body = g (float[n, 19] u) => (float[n, 19] v) {
             t = Add(u, b) v = Sub(t, c) }>(a, rounds)""",
        4 * A + 7 * (B - C),
    ),
}


def model_of(names):
    """One model with an output for each of these cases."""
    nodes = [re.sub(r"\b[tuvy]\b", rf"\g<0>_{name}", CASES[name][0]) for name in names]
    outputs = ", ".join(f"float[n, 19] y_{name}" for name in names)
    inputs = "float[n, 19] a, float[n, 19] b, float[n, 19] c, int64 rounds"
    nodes.insert(0, "minus_two = Constant<value = float {-2}>()")
    model = parse(f"g ({inputs}) => ({outputs}) {{ {' '.join(nodes)} }}")
    model.opset_import.append(onnx.helper.make_opsetid("released", 1))
    model.graph.initializer.append(onnx.numpy_helper.from_array(WEIGHTS, "weights"))
    return model


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("released")


@pytest.fixture(scope="module")
def examples(work):
    return unpack(work) / "docs/examples"


@pytest.fixture(scope="module")
def old_plugins(work, examples):
    return build(work, ROOT / "tests/released", "old_plugins", f"-DRELEASE={work}")


@pytest.fixture(scope="module")
def loading(old_plugins):
    return [f"--plugins={old_plugins / name / 'plugins'}" for name in ("plugin", "magnitude")]


@pytest.fixture(scope="module")
def outputs(work, loading):
    """Runs all the cases as one model, so that only one is compiled."""
    onnx.save(model_of(CASES), work / "all.onnx")
    (work / "inputs").mkdir()
    for name, value in INPUTS.items():
        np.save(work / "inputs" / name, value)
    folders = ["--inputs", work / "inputs", "--outputs", work / "outputs"]
    onnxconv("run", work / "all.onnx", *folders, *loading)
    return work / "outputs"


@pytest.fixture
def source_of(convert, loading):
    return lambda name: (convert(model_of([name]), *loading) / "net.cpp").read_text()


@pytest.fixture(scope="module")
def installed(work):
    run("cmake", "--install", ROOT / "build", "--prefix", work / "prefix")
    return f"-DCMAKE_PREFIX_PATH={work / 'prefix'}"


@pytest.mark.parametrize("name", CASES)
def test_an_old_plugin_gives_the_right_result(outputs, name):
    nodes, expected = CASES[name]
    np.testing.assert_allclose(
        np.load(outputs / f"y_{name}.npy"), expected, 1e-4, 1e-4, err_msg=nodes
    )


@pytest.mark.parametrize("number", range(len(FORMULAS)))
def test_built_in_rewrites_take_in_an_old_expression(source_of, number):
    assert "released::apply(" in source_of(f"alone_{number}")
    assert "released::apply(" not in source_of(f"inside_{number}")
    assert "released::apply(" not in source_of(f"outside_{number}")
    if f"after_a_layer_{number}" in CASES:
        source = source_of(f"after_a_layer_{number}")
        assert ".activation =" in source
        assert "released::apply(" not in source
        assert "elementwise(" not in source


def test_old_rewrites_fire(source_of):
    assert "custom::magnitude(" in source_of("magnitude")
    source = source_of("rewritten")
    assert source.count("released::apply(") == 1
    assert "elementwise(" not in source
    assert "sigmoid(ctx" not in source


def test_the_old_example_plugins_pass_their_suites(work, examples, installed, old_plugins):
    rebuilt = build(work, examples / "plugins", "plugins", installed)
    suites = ["ctest", "--test-dir", rebuilt, "--output-on-failure"]
    assert "out of 4" in run(*suites).stdout
    # The same suites, on the libraries that the old SDK built.
    for library in rebuilt.glob("*/plugins/*.so"):
        shutil.copy(old_plugins / library.relative_to(rebuilt), library)
    assert "out of 4" in run(*suites).stdout


def test_the_old_digits_example_reads_digits(work, examples, installed):
    folder = build(work, examples / "digits/at_build_time", "at_build_time", installed)
    assert "10 of 10 digits" in run("cmake", "--build", folder, "--target", "demo").stdout


@pytest.mark.parametrize(
    ("example", "models", "program"),
    [
        ("digits", {"": "digits.onnx"}, "read_digits"),
        ("digits/bare", {"": "../digits.onnx"}, "bare_digits"),
        ("generate", {"language_model": "toy.onnxtxt"}, "generate"),
        (
            "transcribe",
            {"whisper_encoder": "encoder.onnxtxt", "whisper_decoder": "decoder.onnxtxt"},
            "transcribe",
        ),
    ],
)
def test_an_old_program_compiles(work, examples, example, models, program):
    """Only the program: the libraries are today's, which other tests build."""
    generated = work / f"{program}_models"
    options = ["--embed-weights"] if program == "bare_digits" else []
    for name, file in models.items():
        naming = ["--name", name] if name else []
        onnxconv(examples / example / file, "-o", generated / name, *naming, *options)
    settings = [f"-DGENERATED={generated}", "-DBUFFER_BYTES=65536"]
    compile_alone(configure(work, examples / example, program, *settings), "main.cpp")
