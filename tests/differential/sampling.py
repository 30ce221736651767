"""Runs the generators until each draw is valid, and gives each output its tolerance."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass

import onnx
from onnx import helper

from tests.differential.builder import Builder, Value
from tests.differential.generators import GENERATORS
from tests.differential.oracle import Rejected, Unsuitable, is_float, type_of

ATTEMPTS = 60
FINE_TOLERANCE = 3e-4
COARSE_TOLERANCE = 2e-2


class Lost(Exception):
    """A draw that was asked for cannot be tested."""


@dataclass(frozen=True, order=True)
class Settings:
    """What the graphs of one model must have in common."""

    opset: int
    tolerance: float
    options: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Draw:
    name: str  # such as Conv.3
    settings: Settings
    graph: onnx.GraphProto
    inputs: list[Value]
    outputs: list[Value]


def tolerance_of(g: Builder, output: Value) -> float:
    if output in g.exact or not is_float(output.dtype):
        return 0
    return COARSE_TOLERANCE if output.coarse else FINE_TOLERANCE


def finish(name: str, g: Builder) -> list[Draw]:
    """A model has one tolerance, so a graph gets a copy for each, less its looser outputs."""
    computed = {name for node in g.graph.node if node.op_type != "Constant" for name in node.output}
    if g.op != "Constant" and computed.isdisjoint(value.name for value in g.outputs):
        raise Rejected("it computes nothing")
    options = ("--check-shapes", "-O0") if g.chance(0.1) else ("--check-shapes",)
    inputs = [g.values[declared.name] for declared in g.graph.input]
    tolerances = {value: tolerance_of(g, value) for value in g.outputs}
    # Whatever the tolerance, only floats get it.
    needed = {each for value, each in tolerances.items() if is_float(value.dtype)}
    copies = []
    for tolerance in sorted(needed) or [FINE_TOLERANCE]:
        outputs = [value for value, own in tolerances.items() if own <= tolerance]
        graph = onnx.GraphProto()
        graph.CopyFrom(g.graph)
        graph.output.extend(helper.make_value_info(v.name, type_of(v.arrays[0])) for v in outputs)
        copies.append(Draw(name, Settings(g.opset, tolerance, options), graph, inputs, outputs))
    return copies


def attempt(seed: int, name: str, number: int) -> list[Draw]:
    op = name.partition(".")[0]
    g = Builder(f"{seed} {name} {number}", name.replace(".", ""), op, GENERATORS[op].opsets)
    GENERATORS[op].generate(g)
    return finish(name, g)


class Sampler:
    """Works in another process, since some valid models crash ONNX Runtime."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.pool = self.new_pool()

    @staticmethod
    def new_pool() -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, multiprocessing.get_context("fork"))

    def close(self) -> None:
        self.pool.shutdown()

    def attempt(self, name: str, number: int) -> list[Draw]:
        try:
            return self.pool.submit(attempt, self.seed, name, number).result()
        except BrokenProcessPool:
            self.close()
            self.pool = self.new_pool()
            raise Rejected("computing the expected result crashed") from None

    def draw(self, name: str) -> list[Draw]:
        always_valid = GENERATORS[name.partition(".")[0]].always_valid
        reason = None
        for number in range(ATTEMPTS):
            try:
                return self.attempt(name, number)
            except Rejected as rejection:
                if always_valid and not isinstance(rejection, Unsuitable):
                    raise Lost(str(rejection)) from rejection
                reason = rejection
        raise Lost(f"all {ATTEMPTS} attempts were rejected, the last because {reason}")
