"""--state: from C++, from C and from Python, beside ONNX Runtime with the outputs fed back."""

import copy
import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from tests.end_to_end.stacks import transformer
from tests.end_to_end.support import cmake_build, onnxconv, parse, run
from tests.end_to_end.test_structure import write_case

CACHE = "--state=past_key_values.*=present.*"
DECODER = transformer(named=True, layers=4, cached=True, seed=3)

# Every way in which an output can come from the inputs. `kept` is empty where it has not changed.
ODD = """g (float[2, ?] count_in, float[n, 3] x, bool flag, float[n, 3] a_in, float[n, 3] b_in,
            float[n, 3] last_in, float[n, 3] same_in, float[?, ?, 3] log_in, float[n, 3] kept_in,
            float[n, 3] late_in, float[n, 3] left_in, float[n, 3] right_in)
  => (float[] y, float[] old, float[] count_out, float[] a_out, float[] b_out, float[] last_out,
      float[] same_out, float[] log_out, float[] kept_out, float[] late_out, float[] left_out,
      float[] right_out, float[] total) <float one = {1}, int64[1] time = {1}> {
  count_out = Add(count_in, one)
  a_out = Identity(b_in)
  b_out = Add(a_in, x)
  old = Identity(last_in)
  last_out = Identity(x)
  same_out = Identity(same_in)
  row = Unsqueeze(x, time)
  log_out = Concat<axis = 1>(log_in, row)
  kept_out, late_out, left_out, right_out, inner = If(flag) <
    then_branch = t () => (float[] k1, float[] l1, float[] p1, float[] q1, float[] i1) {
      k1 = Constant<value = float[0, 3] {}>()  l1 = Neg(late_in)  p1 = Identity(right_in)
      q1 = Identity(left_in)  i1 = Relu(kept_in) },
    else_branch = e () => (float[] k2, float[] l2, float[] p2, float[] q2, float[] i2) {
      k2 = Sub(x, kept_in)  l2 = Add(late_in, x)  p2 = Add(left_in, x)  q2 = Identity(right_in)
      i2 = Abs(x) }>
  recent = ReduceSum<keepdims = 0>(log_out, time)
  y = Sum(a_in, b_out, same_in, recent, inner, late_in)
  total = ReduceSum(count_out)
}"""


def logits_of(tokens):
    """Reads the tokens one call after another, the first three at once."""
    session = onnxruntime.InferenceSession(DECODER.SerializeToString())
    names = [each.name for each in session.get_inputs()[3:]]
    cache, seen = [np.zeros((1, 2, 0, 8), np.float32)] * len(names), 0
    for length in range(3 if len(tokens) > 2 else 1, len(tokens) + 1):
        ids = np.array([tokens[seen:length]])
        text = {"input_ids": ids, "attention_mask": np.ones((1, length), int), "position_ids": ids}
        logits, *cache = session.run(None, text | dict(zip(names, cache, strict=True)))
        seen = length
        yield logits[0, -1]


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("decoder")
    onnx.save(DECODER, folder / "language_model.onnx")
    onnxconv(folder / "language_model.onnx", "-o", folder / "generated", CACHE, "--c-api")
    flags = "-Wall -Wextra -Werror"
    settings = {"GENERATED": folder / "generated", "CMAKE_CXX_FLAGS": flags, "CMAKE_C_FLAGS": flags}
    build = cmake_build(Path(__file__).parent / "state", folder / "build", **settings)
    weights = folder / "generated/language_model.safetensors"
    return {name: run(build / name, weights).stdout for name in ("from_cpp", "from_c")}


@pytest.mark.parametrize("name", ["text", "fork", "again"])
def test_cpp_decodes_copies_and_resets(programs, name):
    tokens = json.loads(programs["from_cpp"])[name][:15]
    expected = [int(logits.argmax()) for logits in logits_of(tokens[:-1])]
    if name == "fork":
        assert expected[3] != 7
        expected[3] = 7
    assert tokens[3:] == expected


def test_a_warm_step_allocates_nothing(programs):
    found = json.loads(programs["from_cpp"])
    assert found["allocations_again"] == 0
    assert found["allocations_with_room"] == 0


def test_c_has_the_state_too(programs):
    found = dict(line.split(" ", 1) for line in programs["from_c"].splitlines())
    for name, tokens in {"first": [3], "second": [3, 1], "copy": [3, 4], "reset": [3]}.items():
        assert float(found[name]) == pytest.approx(list(logits_of(tokens))[-1][-1], abs=1e-5)
    assert "out of range" in found["bad_token"]
    assert "an earlier call failed with this state: reset it" in found["after_failure"]
    assert found["no_state"] == "the model has a state, but the call has none"


@pytest.fixture(scope="module")
def odd(package, tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    onnx.save(parse(ODD), folder / "odd.onnx")
    return package.Model(package.build(folder / "odd.onnx", folder, "--state", "*_in=*_out"))


class Reference:
    def __init__(self, rows):
        self.session = onnxruntime.InferenceSession(parse(ODD).SerializeToString())
        names = [each.name for each in self.session.get_inputs() if each.name.endswith("_in")]
        shapes = {"count_in": (2, rows), "log_in": (rows, 0, 3)}
        self.state = {name: np.zeros(shapes.get(name, (rows, 3)), np.float32) for name in names}

    def step(self, inputs):
        names = [each.name for each in self.session.get_outputs()]
        outputs = dict(zip(names, self.session.run(None, inputs | self.state), strict=True))
        fed = {name: outputs.pop(name.replace("_in", "_out")) for name in self.state}
        self.state = self.state | {name: value for name, value in fed.items() if value.size}
        return outputs


def check_steps(model, state, reference, flags, rows):
    for flag in flags:
        x = np.random.default_rng(reference.state["log_in"].shape[1]).normal(size=(rows, 3))
        inputs = {"x": x.astype(np.float32), "flag": np.array(flag)}
        expected, found = reference.step(copy.deepcopy(inputs)), model.run(inputs, state)
        assert found.keys() == expected.keys()
        for name, value in found.items():
            np.testing.assert_allclose(value, expected[name], 1e-5, 1e-5, err_msg=name)
            # The state shares nothing with what the caller has.
            value[...] = inputs["x"][...] = np.nan


def test_python_feeds_back_every_kind_of_output(odd):
    assert [port.name for port in odd.inputs] == ["x", "flag"]
    state, reference = odd.new_state(), Reference(4)
    check_steps(odd, state, reference, [False, True, True, False, True], 4)
    fork, other = copy.deepcopy(state), copy.copy(reference)
    check_steps(odd, state, reference, [False, False, True], 4)
    check_steps(odd, fork, other, [True, True, False, True], 4)
    state.reset()
    check_steps(odd, state, Reference(2), [True, False, True], 2)


def test_a_wrong_shape_leaves_the_state_as_it_was(package, odd):
    state, reference = odd.new_state(), Reference(4)
    check_steps(odd, state, reference, [False], 4)
    for shape, message in ((4, 2), "dim 1 must be 3"), ((5, 3), "the dim n is 4 in input a_in"):
        with pytest.raises(package.Error, match=message):
            odd(np.zeros(shape, np.float32), True, state=state)
    check_steps(odd, state, reference, [True, False], 4)


def test_a_state_that_is_all_outputs_and_one_of_another_model(package, odd, tmp_path):
    onnx.save(
        parse("g (float[2] x, float[2] h) => (float[2] hn) { hn = Add(h, x) }"), tmp_path / "m"
    )
    model = package.Model(package.build(tmp_path / "m", tmp_path, "--state=h=hn"))
    assert model([1, 2], state=model.new_state()) == []
    with pytest.raises(package.Error, match="the state is that of another model"):
        model([1, 2], state=odd.new_state())


def test_verify_takes_the_state_from_the_data(tmp_path):
    write_case(DECODER, tmp_path / "decoder")
    onnxconv("verify", tmp_path / "decoder", CACHE)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("memory=y", 'matches no input: `onnxconv inspect` lists them. Did you mean "memory_in"'),
        ("*_in=*_next", 'pairs the input "memory_in" with "memory_next", which is no output'),
        ("*_in=y", "must have as many * on both sides"),
        ("memory_in=count", 'which is float[n, 2], with the output "count", which is int64'),
        ("memory_in=wide", 'with the output "wide", which is float[n, 4]'),
        ("any=y", "cannot start it without a rank: give --shape"),
        ("memory_in=y --state=x=y", "one of them is in another pair"),
        ("memory_in", "--state takes IN=OUT"),
    ],
)
def test_a_bad_pair_is_refused(tmp_path, option, message):
    graph = """g (float[n, 2] x, float[n, 2] memory_in, float[] any)
      => (float[] y, int64 count, float[] wide) {
      y = Add(x, memory_in)  count = Size(any)  wide = Concat<axis = 1>(x, x) }"""
    onnx.save(parse(graph), tmp_path / "m.onnx")
    options = f"--state={option}".split()
    result = onnxconv(tmp_path / "m.onnx", "-o", tmp_path / "out", *options, status=None)
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("pairs", "expected"),
    [
        ({"state": "stateN"}, ["state=stateN"]),
        ({"h0": "hn", "c0": "cn"}, ["c0=cn", "h0=hn"]),
        ({f"in_cache{i}": f"out_cache{i}" for i in range(3)}, ["in_cache*=out_cache*"]),
        ({f"past.{i}.key": f"present.{i}.key" for i in range(3)}, ["past.*=present.*"]),
        (
            {"past.0.own": "present.0.own", "past.1.own": "present.1.own", "past.0.other": "y"},
            ["past.*.own=present.*.own"],
        ),
        ({"input": "output", "input_image": "output_image", "a'b_in": "a'b_out"}, []),
    ],
)
def test_inspect_suggests_the_option(tmp_path, pairs, expected):
    inputs, outputs = (
        ", ".join(f'float[n] "{n}"' for n in side) for side in (pairs, pairs.values())
    )
    steps = " ".join(f'"{output}" = Neg("{name}")' for name, output in pairs.items())
    onnx.save(parse(f"g ({inputs}) => ({outputs}) {{ {steps} }}"), tmp_path / "m.onnx")
    assert (
        json.loads(onnxconv("inspect", tmp_path / "m.onnx", "--json").stdout)["state"] == expected
    )
    printed = onnxconv("inspect", tmp_path / "m.onnx").stdout
    assert [line.strip() for line in printed.splitlines() if "--state" in line] == [
        f"--state '{pattern}'" for pattern in expected
    ]


def grows_in_a_branch(other):
    return f"""g (float[t, 2] x, bool flag, float[?, 2] h) => (float[] y, float[] hn) {{
      hn = If(flag) <then_branch = a () => (float[] p) {{ p = Concat<axis = 0>(h, x) }},
                     else_branch = b () => (float[] q) {{ q = {other} }}>
      y = Concat<axis = 0>(h, hn) }}"""


@pytest.mark.parametrize(
    ("graph", "start"),
    [
        (grows_in_a_branch("Identity(h)"), "[0, 2]"),
        (
            """g (float[t, b, 4] x, float[?, 4] h) => (float[] y, float[] hn) {
              y = Add(x, h) hn = Neg(h) }""",
            "[b, 4]",
        ),
        (
            """g (float[t, b, 1] x, float[1, ?, 1] h) => (float[] hn) <float[1, 1, 1] w = {1}> {
              y, hn = RNN<hidden_size = 1>(x, w, w, , , h) }""",
            "[1, b, 1]",
        ),
        ("g (float[b, 3] x, float[b, ?] h) => (float[] hn) { hn = Neg(x) }", "[b, 3]"),
        ("g (float[b, 3] x, float[2, ?, 3] h) => (float[] hn) { hn = Neg(h) }", "[2, b, 3]"),
    ],
)
def test_a_member_starts_at_the_size_that_the_model_implies(convert, graph, start):
    header = (convert(graph, "--state=h=hn") / "net.hpp").read_text()
    assert f"It starts as zeros of {start}." in header


def test_a_size_that_nothing_implies_is_asked_for(tmp_path):
    graph = "g (float[b, 3] x, float[b, room] h) => (float[] hn) { hn = Neg(h) }"
    onnx.save(parse(graph), tmp_path / "m.onnx")
    result = onnxconv(tmp_path / "m.onnx", "-o", tmp_path / "out", "--state=h=hn", status=1)
    assert (
        'axis 1 of the input "h" starts, which is float[b, room]: give it with --dim room=N'
        in result.stderr
    )


def test_an_input_with_a_default_is_named_as_such(tmp_path):
    graph = "g (float[2] x, float[2] h) => (float[] hn) <float[2] h = {5, 6}> { hn = Add(h, x) }"
    onnx.save(parse(graph), tmp_path / "m.onnx")
    result = onnxconv(tmp_path / "m.onnx", "-o", tmp_path / "out", "--state=h=hn", status=1)
    assert 'the input "h", which has a default: add --as-input' in result.stderr


def test_a_branch_may_clear_a_cache(package, tmp_path):
    onnx.save(parse(grows_in_a_branch("Constant<value = float[0, 2] {}>()")), tmp_path / "m")
    model = package.Model(package.build(tmp_path / "m", tmp_path, "--state=h=hn"))
    state, past = model.new_state(), np.zeros((0, 2), np.float32)
    session = onnxruntime.InferenceSession(tmp_path / "m")
    for step, flag in enumerate([True, True, False, True]):
        inputs = {"x": np.full((1, 2), step, np.float32), "flag": np.array(flag)}
        expected, past = session.run(None, inputs | {"h": past})
        np.testing.assert_array_equal(model.run(inputs, state)["y"], expected)


def test_a_small_state_survives_any_failure(package, tmp_path):
    graph = """g (int64 i, float[3] h) => (float y, float[3] hn) <float[3] step = {1, 2, 3}> {
      hn = Add(h, step)  y = Gather(hn, i) }"""
    onnx.save(parse(graph), tmp_path / "m")
    model = package.Model(package.build(tmp_path / "m", tmp_path, "--state=h=hn"))
    state = model.new_state()
    assert model(2, state=state) == [3]
    with pytest.raises(package.Error, match="out of range"):
        model(7, state=state)
    assert model(2, state=state) == [6]
    with pytest.raises(package.Error, match="must come from new_state"):
        model(2, state=3)
