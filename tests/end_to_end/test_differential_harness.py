"""The differential tests lose no draw in silence, and loosen no tolerance."""

import os
from contextlib import closing

import pytest
from onnx import TensorProto

from tests.differential import sampling
from tests.differential.__main__ import main
from tests.differential.oracle import Unsuitable
from tests.differential.registry import GENERATORS, Generator


@pytest.fixture
def register(monkeypatch):
    def as_family(generate, always_valid=False):
        monkeypatch.setitem(GENERATORS, "family", Generator(generate, (21,), 1, always_valid))

    monkeypatch.setattr(sampling, "ATTEMPTS", 3)
    return as_family


def draw():
    with closing(sampling.Sampler(0)) as sampler:
        return sampler.draw("family.0")


def refused(g):
    g.node("Reshape", g.tensor([3], "float32"), g.literal([2]))


def crashing(g):
    os._exit(1)


def unsuitable(g):
    raise Unsuitable("it has no tie")


def only_an_input(g):
    g.outputs.append(g.tensor([3], "float32"))


def failing_once(generate, marker):
    """Attempts run in another process, so a file tells that the first is over."""

    def once(g):
        if not marker.exists():
            marker.touch()
            generate(g)
        g.outputs.append(g.node("Neg", g.tensor([3], "float32")))

    return once


@pytest.mark.parametrize(
    ("generate", "reason"),
    [
        (refused, "ONNX Runtime"),
        (crashing, "crashed"),
        (unsuitable, "no tie"),
        (only_an_input, "computes nothing"),
    ],
)
def test_a_family_without_draws_fails(register, capsys, generate, reason):
    register(generate)
    assert main(["family"]) == 1
    printed = capsys.readouterr().out
    assert reason in printed
    assert "0 of 1 draws failed, and 1 were lost" in printed


@pytest.mark.parametrize("generate", [refused, crashing])
def test_only_a_generator_that_guesses_may_try_again(register, tmp_path, generate):
    register(failing_once(generate, tmp_path / "guessing"))
    assert len(draw()) == 1
    register(failing_once(generate, tmp_path / "valid"), always_valid=True)
    with pytest.raises(sampling.Lost):
        draw()


def test_each_output_has_its_own_tolerance(register):
    def generate(g):
        half, single = g.tensor([3], "float16"), g.tensor([3], "float32")
        g.outputs += [
            g.node("Floor", single),
            g.node("Exp", single),
            g.node("Cast", half, to=TensorProto.FLOAT),
            g.node("Tanh", half),
            g.node("Neg", g.node("Cast", g.node("Exp", half), to=TensorProto.FLOAT)),
        ]
        g.exact.add(g.outputs[0])

    register(generate)
    strictest = {}
    for copy in draw():
        ops = {node.output[0]: node.op_type for node in copy.graph.node}
        for op in (ops[output.name] for output in copy.graph.output):
            strictest[op] = min(strictest.get(op, 1), copy.settings.tolerance)
    assert strictest == {"Floor": 0, "Exp": 3e-4, "Cast": 3e-4, "Tanh": 2e-2, "Neg": 2e-2}
