import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from apps.tests.support import (
    JOIN,
    PLUGINS,
    as_json,
    floats,
    save_case,
    save_model,
    with_environment,
)
from tests.end_to_end.support import onnxconv

INF, NAN = float("inf"), float("nan")
GOOD = [floats(1), floats(2)], [floats(1, 2)]

# What is found, what is expected, and whether that passes: by default, and with --max-error 1e-4.
COMPARISONS = [
    (floats(1000, INF, NAN), floats(1000, INF, NAN), True, True),
    (floats(1000.5), floats(1000), True, False),
    (floats(1002), floats(1000), False, False),
    (floats(1000, 0.05), floats(1000, 0), False, True),
    (floats(INF, 1), floats(INF, 2), False, False),
    (floats(NAN), floats(1), False, False),
    (floats(1), floats(NAN), False, False),
    (floats(1), floats(INF), False, False),
    (floats(INF), floats(-INF), False, False),
    (floats(1), floats([1]), False, False),
    (floats(1), np.array([1], np.float64), False, False),
]


def stages(cases):
    return {case["name"]: case["stage"] for case in cases}


def test_floats_are_compared_within_the_tolerance(tmp_path):
    save_case(tmp_path, *[([row[0], floats()], [row[1]]) for row in COMPARISONS])
    for column, options in (2, []), (3, ["--max-error", "1e-4"]):
        [case] = as_json("verify", tmp_path, *options, status=1)
        passed = [data_set["passed"] for data_set in case["data_sets"]]
        assert passed == [row[column] for row in COMPARISONS]
        assert case["data_sets"][1]["error"] == pytest.approx(5e-4)


def test_integers_must_be_equal(tmp_path):
    large = np.array([2**62], np.int64)
    graph = "g (int64[1] x) => (int64[1] x) {}"
    save_case(tmp_path, ([large], [large]), ([large], [large + 1]), graph=graph)
    [case] = as_json("verify", tmp_path, "--max-error", "0.1", status=1)
    assert [data_set["passed"] for data_set in case["data_sets"]] == [True, False]


def save_coin(folder, probability, expected, attributes=""):
    graph = f"g (float[1] p) => (float[1] y) {{ y = Bernoulli{attributes}(p) }}"
    save_case(folder, ([floats(probability)], [floats(expected)]), graph=graph)


def test_a_lucky_draw_does_not_pass(tmp_path):
    """One run of each would match about ten times. This test fails once in 10^8 by chance."""
    for index in range(40):
        save_coin(tmp_path / f"coin_{index}", 0.25, 1)
    assert list(stages(as_json("verify", tmp_path, status=1)).values()) == ["random"] * 40


def test_a_draw_that_is_the_same_in_every_run_passes(tmp_path):
    save_coin(tmp_path / "certain", 1, 1)
    save_coin(tmp_path / "heads", 0.5, 1, "<seed = 3.0>")
    save_coin(tmp_path / "tails", 0.5, 0, "<seed = 3.0>")
    found = stages(as_json("verify", tmp_path, status=1))
    assert found["certain"] == ""
    assert {found["heads"], found["tails"]} == {"", "random"}


def test_a_mismatch_shows_where_and_what(tmp_path):
    save_case(tmp_path / "sum", GOOD, (GOOD[0], [floats(1, 3)]))
    text = onnxconv("verify", ".", cwd=tmp_path / "sum", status=1).stdout
    assert text.startswith('FAILED  sum (compare): test_data_set_1: output 0 ("y")')
    assert "first at [1]: expected 3, found 2" in text
    assert text.endswith("0 of 1 passed\n")


def test_data_json_sets_the_tolerance_and_the_options(tmp_path):
    save_case(tmp_path, (GOOD[0], [floats(1, 2.1)]))
    (tmp_path / "data.json").write_text(json.dumps({"atol": 0.2}))
    onnxconv("verify", tmp_path / "model.onnx")
    (tmp_path / "data.json").write_text(json.dumps({"atol": 0.2, "options": ["--dim", "k=2"]}))
    assert "--dim names" in onnxconv("verify", tmp_path, status=1).stdout


def test_each_case_fails_for_itself(tmp_path):
    save_case(tmp_path / "deep/below/good", GOOD)
    save_case(tmp_path / "refused", GOOD, graph=JOIN.replace("Concat", "Unheard"))
    save_case(tmp_path / "throws", ([floats([1]), floats(2)], GOOD[1]))
    save_case(tmp_path / "no_outputs", (GOOD[0], []))
    save_case(tmp_path / "more_outputs", (GOOD[0], GOOD[1] * 2))
    save_model(tmp_path / "no_data")
    assert stages(as_json("verify", tmp_path, status=1)) == {
        "good": "",
        "refused": "convert",
        "throws": "run",
        "no_outputs": "data",
        "more_outputs": "data",
        "no_data": "",
    }


def test_a_folder_without_cases_does_not_pass(tmp_path):
    assert "no model.onnx" in onnxconv("verify", tmp_path, status=1).stderr


def test_a_case_that_never_ends_is_stopped(tmp_path):
    endless = """g (bool go, float[1] x) => (float[1] y) {
      y = Loop("", go, x) <body = b (int64 i, bool on, float[1] v) => (bool still, float[1] w) {
        still = Identity(on)
        w = Concat<axis = 0>(v)
      }>
    }"""
    save_case(tmp_path / "endless", ([np.array(True), floats(1)], [floats(1)]), graph=endless)
    save_case(tmp_path / "good", GOOD)
    cases = as_json("verify", tmp_path, "--timeout", "1", status=1)
    assert stages(cases) == {"endless": "crash", "good": ""}
    assert "within 1 s" in cases[0]["message"]


def test_code_that_does_not_compile_fails_only_its_own_case(tmp_path):
    library = (PLUGINS / "concat.so").read_bytes()
    (tmp_path / "concat.so").write_bytes(library.replace(b"#pragma once", b"#error spoil"))
    save_case(tmp_path / "joins", GOOD)
    save_case(tmp_path / "passes_on", ([floats(1)], [floats(1)]), graph="g (float[1] x) => (x) {}")
    cases = as_json("verify", tmp_path, "--plugins", tmp_path, status=1)
    assert stages(cases) == {"joins": "compile", "passes_on": ""}
    assert "spoil" in cases[0]["message"]


def test_commands_fill_one_cache_side_by_side_and_then_compile_nothing(tmp_path):
    case = save_case(tmp_path / "case", GOOD)
    # It lists its macros in any order, as GCC now and then does.
    compiler = tmp_path / "c++"
    compiler.write_text('#!/bin/sh\ncase "$*" in *" -dM "*) c++ "$@" | shuf;; *) c++ "$@";; esac\n')
    compiler.chmod(0o755)
    cache = tmp_path / "the cache"
    environment = with_environment(ONNXCONV_CACHE=cache, CXX=compiler, CXXFLAGS="-O0")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: onnxconv("verify", case, env=environment), range(3)))

    def compiled():
        return {file: file.stat().st_mtime_ns for file in tmp_path.glob("the cache/*/*/*")}

    before = compiled()
    assert sum(file.name == "program" for file in before) == 1
    onnxconv("verify", case, env=environment)
    assert compiled() == before
