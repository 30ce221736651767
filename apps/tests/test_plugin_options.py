"""--plugin-option, as an op and a rewrite of tests/faulty_plugin read it."""

import json

import pytest

from apps.tests.support import FAULTY, as_json, floats, save_case, save_model
from tests.end_to_end.support import onnxconv

REPEATED = "g (float[n] x) => (float[] y) { y = test.Repeated(x) }"
ERF = "g (float[n] x) => (float[] y) { y = Erf(x) }"


def convert(folder, graph, *options, status=0):
    given = [word for option in options for word in ("--plugin-option", option)]
    model = save_model(folder, graph)
    return onnxconv(model, "-o", folder / "out", *FAULTY, *given, status=status).stderr


def test_each_case_gets_its_own_value_and_the_last_counts(tmp_path):
    save_case(tmp_path / "a", ([floats(1)], [floats(4)]), graph=REPEATED)
    own = save_case(tmp_path / "b", ([floats(1)], [floats(8)]), graph=REPEATED)
    (own / "data.json").write_text(json.dumps({"options": ["--plugin-option", "faulty.times=3"]}))
    result = onnxconv("verify", tmp_path, *FAULTY, "--plugin-option", "faulty.times=2")
    assert result.stderr == ""


def test_a_rewrite_gets_its_own_plugins_options_and_a_trace_keeps_them(tmp_path):
    model = save_model(tmp_path, ERF)
    onnxconv("verify", model, *FAULTY)
    options = ["--plugin-option", "faulty.erf=skip", "--repro", tmp_path / "repro"]
    [case] = as_json("verify", model, *FAULTY, *options, status=1)
    assert case["trace"]["rewrites"] == ["skip_erf"]
    onnxconv("verify", tmp_path / "repro", *FAULTY, status=1)


@pytest.mark.parametrize(
    ("graph", "option", "message"),
    [
        (REPEATED, "faulty.times=2=2", 'times is "2=2", but must be a whole number'),
        (ERF, "faulty.erf=", 'erf is "", but must be one of keep, skip'),
    ],
)
def test_a_wrong_value_is_refused(tmp_path, graph, option, message):
    assert message in convert(tmp_path, graph, option, status=1)


def test_an_option_that_nothing_read_gives_a_warning(tmp_path):
    [warning] = convert(tmp_path, REPEATED, "faulty.tims=2", "faulty.times=1").splitlines()
    assert 'nothing read --plugin-option "faulty.tims"' in warning
    assert warning.endswith("It asked for times")
    assert "no use for it in this model" in convert(tmp_path, ERF, "faulty.times=2")


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("faulti.times=2", 'names no loaded plugin. Did you mean "faulty"'),
        ("faulty=2", "PLUGIN.KEY=VALUE"),
        ("faulty.=2", "PLUGIN.KEY=VALUE"),
        ("faulty.times", "PLUGIN.KEY=VALUE"),
    ],
)
def test_an_option_that_no_plugin_can_read_is_wrong_usage(tmp_path, option, message):
    assert message in convert(tmp_path, ERF, option, status=2)
    assert message in onnxconv("ops", *FAULTY, "--plugin-option", option, status=2).stderr
