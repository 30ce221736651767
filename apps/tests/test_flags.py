"""What is verified is what ships."""

import json
import re
import shlex

import pytest

from apps.tests.support import floats, save_case, with_environment
from tests.end_to_end.support import onnxconv, run

ARITHMETIC = re.compile(r"-O|-march|-f.*(math|fp-|vectorize|precision)")


def arithmetic_flags(command):
    return {word for word in shlex.split(command) if ARITHMETIC.match(word)}


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    return save_case(tmp_path_factory.mktemp("case"), ([floats(1), floats(2)], [floats(1, 2)]))


@pytest.fixture(scope="module")
def shipped(case):
    onnxconv(case / "model.onnx", "-o", case / "source")
    export = "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
    run("cmake", "-GNinja", case / "source", "-B", case / "build", export)
    units = json.loads((case / "build/compile_commands.json").read_text())
    [command] = [unit["command"] for unit in units if unit["file"].endswith("/model.cpp")]
    return arithmetic_flags(command)


def test_cmake_forbids_contraction(shipped):
    assert "-ffp-contract=off" in shipped


@pytest.mark.parametrize(
    "command",
    [
        "verify model.onnx",
        "run model.onnx --inputs test_data_set_0 --outputs out",
        "bench model.onnx",
        "compile model.onnx -o out",
    ],
)
def test_commands_compile_a_model_as_cmake_does(case, shipped, tmp_path, command):
    # A compiler that notes its arguments and writes empty files. Nothing can run after it.
    compiler = tmp_path / "compiler"
    compiler.write_text(
        '#!/bin/sh\necho "$@" >> "$0.log"\n'
        'while [ $# -gt 0 ]; do if [ "$1" = -o ]; then : > "$2"; fi; shift; done\n'
    )
    compiler.chmod(0o755)
    environment = with_environment(CXX=compiler, CXXFLAGS="", ONNXCONV_CACHE=tmp_path / "cache")
    onnxconv(*command.split(), cwd=case, env=environment, status=None)
    calls = (tmp_path / "compiler.log").read_text().splitlines()
    models = [call for call in calls if re.search(r" -c \S*/models?_\w+\.cpp", call)]
    assert models
    assert all(arithmetic_flags(call) == shipped for call in models)
