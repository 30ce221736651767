"""`verify` passes right models that ONNX Runtime alone would seem to fault, and no wrong ones."""

import numpy as np
import onnx
import pytest

from apps.tests.support import COMMAND, as_json, floats, save_model, save_named
from tests.end_to_end.support import parse

FAULTY = ["--plugins", COMMAND.parent.parent / "faulty_plugin"]


def verify(folder, graph, *options, status, opset=17, **inputs):
    if inputs:
        options += ("--inputs", save_named(folder / "in", **inputs))
    [case] = as_json("verify", save_model(folder, graph, opset), *options, status=status)
    return case


def test_activations_near_zero(tmp_path):
    graph = """g (float[n] x, float[n] small) => (a, b, c, d, e, f, g) {
      a = Sigmoid(x)
      b = Swish<alpha = 1.5>(x)
      c = com.microsoft.QuickGelu(x)
      d = Elu<alpha = 0.5>(small)
      e = Selu(small)
      f = Celu<alpha = 2.0>(small)
      yes = Constant<value = bool {1}>()
      g = If(yes) <then_branch = t () => (float[] p) { p = Sigmoid(x) },
                   else_branch = e () => (float[] q) { q = Neg(x) }>
    }"""
    model = parse(graph, opset=24)
    model.opset_import.add(domain="com.microsoft", version=1)
    onnx.save(model, tmp_path / "net.onnx")
    x = np.linspace(-30, -20, 40, dtype=np.float32)
    for index, (large, small) in enumerate([(x, x * 1e-8), (x + 25, x + 25), (x * 5, x * 5)]):
        given = save_named(tmp_path / f"in{index}", x=large, small=small)
        as_json("verify", tmp_path / "net.onnx", "--inputs", given)


@pytest.mark.parametrize("opset", [11, 17])
def test_an_activation_of_another_type_in_a_dead_branch(tmp_path, opset):
    graph = """g (float[3] x, bool half) => (float[3] y) {
      y = If(half) <
        then_branch = t () => (float[3] p) {
          h = Cast<to = 10>(x) s = Sigmoid(h) p = Cast<to = 1>(s)
        },
        else_branch = e () => (float[3] s) { s = Sigmoid(x) }>
    }"""
    verify(tmp_path, graph, "--value", "half=0", status=0, opset=opset, x=floats(-20, -21, -22))


def test_activations_of_several_types(tmp_path):
    graph = """g (float[n] x, float16[n] h, double[n] wide) => (a, b, c, d, e, f) {
      a = Sigmoid(x)
      b = Sigmoid(h)
      c = Sigmoid(wide)
      d = Elu<alpha = 0.5>(h)
      e = Selu(h)
      f = Elu(x)
    }"""
    h = np.array([*np.linspace(-8, 2, 41), np.inf, -np.inf, np.nan], np.float16)
    x = h.astype(np.float32) - 22
    x[-3] = -20
    verify(tmp_path, graph, status=0, x=x, h=h, wide=h.astype(np.float64))
    # Here exp(-h) overflows float16, and the Sigmoid is not yet zero.
    h = np.linspace(-11.5, -11.2, 44).astype(np.float16)
    verify(tmp_path, graph, status=0, x=x, h=h, wide=x.astype(np.float64) / 4)


@pytest.mark.parametrize("element", ["double", "float16"])
@pytest.mark.parametrize(("op", "opset"), [("Elu", 18), ("Selu", 18), ("Swish", 24)])
def test_a_formula_loads_wherever_its_activation_does(tmp_path, op, opset, element):
    graph = f"g ({element}[50] x) => (y) {{ y = {op}<alpha = 1.5>(x) }}"
    verify(tmp_path, graph, status=0, opset=opset)


@pytest.mark.parametrize("last", ["Sigmoid", "Exp"])
def test_a_wrong_output_fails_however_tiny(tmp_path, last):
    """The right values are near 1e-10, and ours are off by a few percent."""
    graph = f"""g (float[n] x) => (float[] y) <float low = {{23}}> {{
      s = Softsign(x)
      t = Sub(s, low)
      y = {last}(t)
    }}"""
    case = verify(tmp_path, graph, *FAULTY, status=1, x=floats(-0.1, -0.2))
    assert case["stage"] == "compare"
    assert case["trace"]["nodes"] == ["s"]


def test_an_image_that_must_be_low_is_not_shrunk_to_a_pixel(tmp_path):
    graph = """g (float[n, 1, h, w] x) => (float[] y) <int64[1] rows = {2}> {
      pooled = MaxPool<kernel_shape = [40, 2], strides = [40, 2], ceil_mode = 0>(x)
      y = Squeeze(pooled, rows)
    }"""
    assert 'seed 0 made "x" float[2, 1, 64, 64]' in verify(tmp_path, graph, status=0)["notes"]


def test_a_refusal_of_the_last_guess_asks_for_sizes_and_is_not_traced(tmp_path):
    graph = "g (float[n] x) => (y) <int64[1] one = {1}> { s = Softplus(x) y = Reshape(s, one) }"
    case = verify(tmp_path, graph, *FAULTY, status=1)
    assert case["stage"] == "data"
    assert "give --dim" in case["message"]
    assert "trace" not in case
    assert verify(tmp_path, graph, *FAULTY, "--dim", "n=1", status=1)["trace"]["nodes"] == ["s"]


# The planted Softsign is off by 2 * x * x for a negative x, which lets a test choose our error.
SCORES = "off = Softsign(x) scores = Add(base, off)"
CHOICES = {
    "TopK": """k = Constant<value = int64[1] {2}>()
      best, at = TopK(scores, k)""",
    "ArgMax": "at = ArgMax(scores)",
    "NonMaxSuppression": """most = Constant<value = int64[1] {2}>()
      front = Constant<value = int64[2] {0, 1}>()
      first = Constant<value = int64[1] {0}>()
      column = Constant<value = int64 {2}>()
      batch_scores = Unsqueeze(scores, front)
      batch_boxes = Unsqueeze(boxes, first)
      chosen = NonMaxSuppression(batch_boxes, batch_scores, most)
      at = Gather<axis = 1>(chosen, column)""",
}
BOXES = floats([0, 0, 1, 1], [2, 2, 3, 3], [4, 4, 5, 5])


def detect(folder, choice, error, status, last="Identity", lowest=0.1):
    """The right scores put the second box a little ahead, and ours are lower there by `error`."""
    graph = f"""g (float[3] x, float[3] base, float[3, 4] boxes) => (float[] y) {{
      {SCORES}
      {CHOICES[choice]}
      found = Gather(boxes, at)
      negative = Neg(found)
      y = {last}(negative)
    }}"""
    x = floats(0, -np.sqrt(error / 2), 0)
    base = floats(0.9, 0.9 + error / 2, lowest) - x / (1 + abs(x))
    return verify(folder, graph, *FAULTY, status=status, x=x, base=base, boxes=BOXES + 1.5)


@pytest.mark.parametrize("choice", CHOICES)
def test_nearly_equal_scores_may_change_places(tmp_path, choice):
    case = detect(tmp_path, choice, 1e-5, status=0)
    assert case["error"] == 0
    assert any("changed places" in note for note in case["notes"])


@pytest.mark.parametrize("lowest", [0.1, -1e9])
def test_scores_that_are_wrong_may_not_even_beside_a_mask(tmp_path, lowest):
    assert detect(tmp_path, "TopK", 1e-3, status=1, lowest=lowest)["stage"] == "compare"


def test_a_tie_does_not_excuse_a_fault_behind_it(tmp_path):
    assert detect(tmp_path, "TopK", 1e-5, status=1, last="Softsign")["stage"] == "compare"


def with_scores(right, errors):
    """The inputs for which SCORES should be `right`, and ours are lower by about `errors`."""
    x = -np.sqrt(floats(*errors) / 2)
    return {"x": x, "base": floats(*right) - x / (1 + abs(x))}


def choose(folder, outputs, nodes, *options, status, opset=17, **inputs):
    graph = f"""g (float[3] x, float[3] base) => ({outputs}) <int64[1] one = {{1}}> {{
      {SCORES}
      {nodes}
    }}"""
    case = verify(folder, graph, *FAULTY, *options, status=status, opset=opset, **inputs)
    assert status == 0 or case["stage"] == "compare"
    assert not any("ruled out" in note for note in case["notes"])


@pytest.mark.parametrize("opset", [10, 17])
def test_the_values_of_top_k_are_the_references_own(tmp_path, opset):
    nodes = "best, at = TopK(scores, one) c = Constant<value = float {0.9999}>() y = Sub(best, c)"
    inputs = with_scores([0.2, 1, 0.1], [0, 4e-5, 0])
    choose(tmp_path, "y", nodes, status=1, opset=opset, **inputs)


@pytest.mark.parametrize("opset", [10, 17])
def test_a_tie_passes_with_its_values_and_a_later_choice(tmp_path, opset):
    nodes = """two = Add(one, one)
      best, at = TopK<axis = 0>(scores, two)
      chosen = Gather(x, at)
      last = ArgMin(chosen)"""
    inputs = with_scores([0.9, 0.900005, 0.1], [0, 1e-5, 0])
    choose(tmp_path, "best, at, last", nodes, status=0, opset=opset, **inputs)


def test_a_tie_does_not_excuse_scores_that_are_far_off(tmp_path):
    inputs = with_scores([1.00002, 1, 0.1], [0.5, 0, 0])
    choose(tmp_path, "y", "y = ArgMax(scores)", status=1, **inputs)


def test_no_tie_is_broken_when_no_error_is_allowed(tmp_path):
    nodes = "h = Cast<to = 10>(scores) best, at = TopK(h, one)"
    inputs = with_scores([0.9, 0.9005, 0.1], [0, 5e-4, 0])
    choose(tmp_path, "best, at", nodes, "--max-error", "0", status=1, **inputs)
    choose(tmp_path, "best, at", nodes, status=0, **inputs)


def test_all_outputs_must_match_one_order(tmp_path):
    """Our Softsign of the first entry is the right one of the second."""
    nodes = """at = ArgMax(scores)
      table = Constant<value = float[3] {-0.25, -0.5, 0}>()
      entry = Gather(table, at)
      y = Softsign(entry)"""
    inputs = with_scores([0.9, 0.900005, 0.1], [0, 1e-5, 0])
    choose(tmp_path, "at, y", nodes, status=1, **inputs)


def test_boxes_do_not_move(tmp_path):
    """The second box should cover just over half of the first, and ours covers just under."""
    nodes = """rest = Constant<value = float[5] {0, 0, 1, 1, 0}>()
      shape = Constant<value = int64[3] {1, 2, 4}>()
      corners = Concat<axis = 0>(rest, scores)
      boxes = Reshape(corners, shape)
      ranks = Constant<value = float[1, 1, 2] {0.9, 0.8}>()
      two = Add(one, one)
      overlap = Constant<value = float[1] {0.5}>()
      y = NonMaxSuppression(boxes, ranks, two, overlap)"""
    choose(tmp_path, "y", nodes, status=1, **with_scores([0, 0.500005, 1], [0, 1e-5, 0]))
