"""Listing, tracing and disabling rewrites, their order, and the warnings about them."""

import sys

import pytest

from apps.tests.support import COMMAND, FAULTY, as_json, save_model, save_plugin, with_environment
from tests.end_to_end.support import ROOT, onnxconv, run

CONVS = """g (float[1, 2, 5, 5] x) => (float[] y)
  <float[2, 2, 1, 1] w = {1, 2, 3, 4}, float[1, 2, 1, 1] v = {5, 6}> {
  a = Conv(x, w)
  b = Relu(a)
  y = Conv(b, v)
}"""
KERNEL = [("own.hpp", "#pragma once\n")]


def unary(op):
    return f"g (float[n] x) => (float[] y) {{ y = {op}(x) }}"


def convert(folder, graph, *options, **settings):
    """Gives the lines of standard error."""
    result = onnxconv(save_model(folder, graph), "-o", folder / "out", *options, **settings)
    return result.stderr.splitlines()


def test_the_list_is_in_running_order():
    rows = as_json("rewrites")
    order = [(row["stage"], not row["ops"], row["name"]) for row in rows]
    assert order == sorted(order)
    assert all(row["stage_name"] for row in rows)
    [row] = [row for row in rows if row["name"] == "lower_conv"]
    assert (row["stage"], row["stage_name"], row["plugin"]) == (400, "lower", "conv")
    assert row["ops"] == ["Conv"]
    lines = onnxconv("rewrites").stdout.splitlines()
    assert lines[rows.index(row)].split() == ["400", "lower", "lower_conv", "conv", "Conv"]


def test_a_stage_of_a_third_party_shows_as_such():
    options = [*FAULTY, "--no-default-plugins"]
    [row] = [row for row in as_json("rewrites", *options) if row["name"] == "take_first"]
    assert (row["stage"], row["stage_name"], row["built_in"]) == (101, None, False)
    assert "101 after tidy" in onnxconv("rewrites", *options).stdout


@pytest.mark.parametrize("files", [("1.so", "2.so"), ("2.so", "1.so")])
def test_the_names_of_files_decide_no_tie(tmp_path, files):
    listed = [("any", "", 100), ("z", "Sin", 100), ("b", "Sin", 100)]
    save_plugin(tmp_path / "plugins" / files[0], "first", rewrites=listed)
    plugins = save_plugin(tmp_path / "plugins" / files[1], "second", rewrites=[("a", "Sin", 100)])
    rows = [row for row in as_json("rewrites", *plugins) if row["stage"] == 100]
    assert [row["name"] for row in rows if not row["built_in"]] == ["z", "b", "a", "any"]
    order = [(not row["ops"], not row["built_in"]) for row in rows]
    assert order == sorted(order)
    [line] = convert(tmp_path, unary("Sin"), *plugins, "--trace-rewrites")
    assert line.startswith("[100 tidy] z fired")


def test_the_trace_says_what_became_of_which_node(tmp_path):
    assert convert(tmp_path, CONVS) == []
    lines = convert(tmp_path, CONVS, "--trace-rewrites")
    lowered = [line for line in lines if line.startswith("[400 lower] lower_conv fired")]
    assert len(lowered) == 2
    assert 'on the node that computes "a" (Conv, opset 17): it became Transpose, ' in lowered[0]


def test_a_disabled_rewrite_does_not_fire_on_any_of_its_ops(tmp_path):
    graph = """g (float[n] x, bool[n] p) => (float[] y, bool[] q) {
      a = Neg(x) y = Neg(a) b = Not(p) q = Not(b)
    }"""
    name = "cancel_double_negation"
    assert sum(name in line for line in convert(tmp_path, graph, "--trace-rewrites")) == 2
    source = (tmp_path / "out/model.cpp").read_text()
    options = ["--disable-rewrite", name, "--disable-rewrite", "fuse_chain"]
    assert convert(tmp_path, graph, "--trace-rewrites", *options) == []
    assert (tmp_path / "out/model.cpp").read_text() != source


@pytest.mark.parametrize("command", ["-o out", "verify", "bench", "inspect", "compile -o out"])
def test_an_unknown_name_gets_the_near_ones(tmp_path, command):
    words = [*command.split(), save_model(tmp_path), "--disable-rewrite", "lower-cnv"]
    assert 'Did you mean "lower_conv"' in onnxconv(*words, cwd=tmp_path, status=2).stderr


def test_an_override_that_stops_rewrites_gives_one_warning(tmp_path):
    plugins = save_plugin(tmp_path / "p/own.so", "own", [("Transpose", "")], kernels=KERNEL)
    [warning] = convert(tmp_path, CONVS, *plugins)
    assert warning.startswith("onnxconv: warning: ")
    assert "own.so) overrides Transpose" in warning
    assert '"lower_conv" on 2 nodes' in warning
    lines = convert(tmp_path, CONVS, *plugins, "--trace-rewrites")
    given_up = [line for line in lines if "lower_conv gave up" in line]
    assert len(given_up) == 2
    assert all(line.endswith("overrides Transpose") for line in given_up)


def test_keeping_off_an_overridden_node_is_no_warning(tmp_path):
    plugins = save_plugin(tmp_path / "p/own.so", "own", [("Neg", "")], kernels=KERNEL)
    assert convert(tmp_path, unary("Neg"), *plugins) == []
    lines = convert(tmp_path, unary("Neg"), *plugins, "--trace-rewrites")
    assert any("cancel_double_negation gave up" in line for line in lines)


def test_a_missing_op_gives_a_warning(tmp_path):
    [warning] = convert(tmp_path, unary("Asinh"), *FAULTY)
    assert "no plugin has test::Absent" in warning
    assert '"use_absent_op" on 1 node' in warning
    assert convert(tmp_path, unary("Asinh"), *FAULTY, "--disable-rewrite", "use_absent_op") == []


def test_a_stage_that_does_not_settle_names_its_rewrites(tmp_path):
    [warning] = convert(tmp_path, unary("Atanh"), *FAULTY)
    assert "the stage 250 (prune) did not settle" in warning
    assert '"to_acosh" of the plugin faulty' in warning
    assert '"to_atanh" of the plugin faulty' in warning


def test_python_passes_warnings_on(tmp_path):
    script = "import onnxconv, sys; onnxconv.convert(*sys.argv[1:])"
    environment = with_environment(PYTHONPATH=ROOT / "apps/python", ONNXCONV=COMMAND)
    words = [save_model(tmp_path, unary("Asinh")), tmp_path / "out", *FAULTY, "--trace-rewrites"]
    printed = run(sys.executable, "-c", script, *words, env=environment).stderr
    assert "UserWarning" in printed
    assert "use_absent_op gave up" in printed
