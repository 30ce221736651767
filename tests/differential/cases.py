"""Draws small graphs, and joins them into the test folders that `onnxconv verify` reads."""

import json
import multiprocessing
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path

import onnx
from onnx import helper, numpy_helper

from tests.differential.builder import Builder, Value
from tests.differential.draws import DATA_SETS
from tests.differential.generators import GENERATORS
from tests.differential.oracle import Rejected, imports, is_float, type_of

ATTEMPTS = 60
NODES_IN_A_MODEL = 80


@dataclass(frozen=True, order=True)
class Settings:
    """What the graphs of one model must have in common."""

    opset: int
    tolerance: float
    options: tuple[str, ...]


@dataclass(frozen=True)
class Draw:
    name: str  # such as Conv.3
    settings: Settings
    graph: onnx.GraphProto
    inputs: list[Value]
    outputs: list[Value]


def finish(name: str, g: Builder) -> Draw:
    dtypes = {value.dtype for value in g.values.values() if not isinstance(value.arrays[0], list)}
    coarse = any(is_float(dtype) and dtype.itemsize < 4 for dtype in dtypes)
    options = ("--check-shapes", "-O0") if g.chance(0.1) else ("--check-shapes",)
    outputs = list(dict.fromkeys(g.outputs))
    g.graph.output.extend(helper.make_value_info(v.name, type_of(v.arrays[0])) for v in outputs)
    inputs = [g.values[declared.name] for declared in g.graph.input]
    return Draw(
        name, Settings(g.opset, 2e-2 if coarse else 3e-4, options), g.graph, inputs, outputs
    )


def draw(seed: int, name: str) -> Draw:
    op = name.partition(".")[0]
    generator = GENERATORS[op]
    reason = None
    for attempt in range(ATTEMPTS):
        g = Builder(f"{seed} {name} {attempt}", name.replace(".", ""), op, generator.opsets)
        try:
            generator.generate(g)
            return finish(name, g)
        except Rejected as rejection:
            reason = rejection
    raise RuntimeError(f"no draw of {name} is valid: {reason}")


def draw_all(seed: int, names: list[str]) -> Iterator[Draw]:
    """Works in another process, since some valid models crash ONNX Runtime."""
    waiting = list(reversed(names))
    while waiting:
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            try:
                while waiting:
                    name = waiting.pop()
                    yield pool.submit(draw, seed, name).result()
            except BrokenProcessPool:
                print(f"{name} is left out, because computing the expected result crashed")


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
