"""Joins draws into the test folders that `onnxconv verify` reads."""

import json
from collections import defaultdict
from pathlib import Path

import onnx
from onnx import helper, numpy_helper

from tests.differential.draws import DATA_SETS
from tests.differential.oracle import imports
from tests.differential.sampling import Draw, Settings

NODES_IN_A_MODEL = 80


def grouped(draws: list[Draw]) -> list[list[Draw]]:
    groups: dict[Settings, list[list[Draw]]] = defaultdict(lambda: [[]])
    for each in draws:
        similar = groups[each.settings]
        if sum(len(member.graph.node) for member in similar[-1]) >= NODES_IN_A_MODEL:
            similar.append([])
        similar[-1].append(each)
    return [group for similar in groups.values() for group in similar]


def model_of(group: list[Draw]) -> onnx.ModelProto:
    graph = onnx.GraphProto()
    for member in group:
        graph.MergeFrom(member.graph)
    return helper.make_model(graph, opset_imports=imports(group[0].settings.opset))


def write_case(group: list[Draw], folder: Path) -> Path:
    folder.mkdir(parents=True)
    onnx.save(model_of(group), folder / "model.onnx")
    settings = group[0].settings
    data = {"rtol": settings.tolerance, "atol": settings.tolerance, "options": settings.options}
    (folder / "data.json").write_text(json.dumps(data))
    files = {
        "input": [value for member in group for value in member.inputs],
        "output": [value for member in group for value in member.outputs],
    }
    for run in range(DATA_SETS):
        data_set = folder / f"test_data_set_{run}"
        data_set.mkdir()
        for kind, values in files.items():
            for position, value in enumerate(values):
                tensor = numpy_helper.from_array(value.arrays[run])
                onnx.save_tensor(tensor, data_set / f"{kind}_{position}.pb")
    return folder
