"""The cases of tests/cases/arithmetic hold in a CMake build too, with g++ and with clang++.

They are joined into one model, since each generated folder compiles the runtime anew.
"""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest

from tests.end_to_end.cases import CASES, read_model, to_array
from tests.end_to_end.support import cmake_build, onnxconv

ARITHMETIC = {case.stem: case for case in CASES if case.parent.name == "arithmetic"}
MODELS = {
    name: onnx.compose.add_prefix(read_model(case), f"{name}_") for name, case in ARITHMETIC.items()
}
DESCRIPTIONS = {name: json.loads(case.read_text()) for name, case in ARITHMETIC.items()}


def joined_model():
    graph = onnx.GraphProto()
    for model in MODELS.values():
        graph.MergeFrom(model.graph)
    opsets = {(each.domain, each.version) for m in MODELS.values() for each in m.opset_import}
    imports = [onnx.helper.make_opsetid(*each) for each in sorted(opsets)]
    return onnx.helper.make_model(graph, ir_version=10, opset_imports=imports)


def tensors(name, kind, number):
    """A case's inputs or outputs, by their names in the joined model. Its runs repeat."""
    runs = DESCRIPTIONS[name]["runs"]
    pairs = zip(getattr(MODELS[name].graph, kind), runs[number % len(runs)][kind], strict=True)
    return {port.name: to_array(entry) for port, entry in pairs}


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("joined")
    onnx.save(joined_model(), folder / "net.onnx")
    onnxconv(folder / "net.onnx", "-o", folder / "generated", "--c-api", "--untie-dims")
    return folder / "generated"


@pytest.fixture(scope="module", params=["g++", "clang++"])
def results(request, generated, package, tmp_path_factory):
    """The outputs of the joined model in each run."""
    compiler = Path("/usr/bin") / request.param
    if not compiler.exists():
        pytest.skip(f"needs {compiler}")
    project, build = Path(__file__).parent / "library", tmp_path_factory.mktemp("build")
    cmake_build(project, build, CMAKE_CXX_COMPILER=compiler, GENERATED=generated)
    model = package.Model(build / "net.so", generated / "net.safetensors")
    return [
        model.run({k: v for name in ARITHMETIC for k, v in tensors(name, "input", number).items()})
        for number in range(max(len(each["runs"]) for each in DESCRIPTIONS.values()))
    ]


@pytest.mark.parametrize("name", ARITHMETIC)
def test_case(results, name):
    for number, found in enumerate(results):
        for output, expected in tensors(name, "output", number).items():
            largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
            allowed = DESCRIPTIONS[name]["max_error"] * largest if expected.dtype.kind == "f" else 0
            np.testing.assert_allclose(found[output], expected, 0, allowed, strict=True)
