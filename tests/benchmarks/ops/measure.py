"""Times a case on both sides, and compares the results."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tests.benchmarks.ops import theirs
from tests.benchmarks.ops.case import Case
from tests.benchmarks.ops.ours import Library
from tests.benchmarks.ops.timing import aligned

# A case that ends within this, such as a view of its input, is lost in the cost of the call.
RESOLUTION = 1e-6
DRAWS = ("Bernoulli", "Multinomial", "Random")
ROUNDS_TO_CODES = ("QLinear", "QGemm", "Resize")


@dataclass(frozen=True)
class Measured:
    name: str
    our_seconds: float
    their_seconds: float
    agrees: bool

    @property
    def ratio(self) -> float:
        """ONNX Runtime's time over ours, so that more is better."""
        return self.their_seconds / self.our_seconds


def agree(case: Case, found: np.ndarray, expected: np.ndarray) -> bool:
    """A float's tolerance is relative to its size and to the mean size of all."""
    if found.shape != expected.shape or found.dtype != expected.dtype:
        return False
    if case.op_type.startswith(DRAWS):
        return True
    ours, wanted = found.astype(np.float64), expected.astype(np.float64)
    if expected.dtype.kind in "biu":
        return bool(np.abs(ours - wanted).max() <= case.op_type.startswith(ROUNDS_TO_CODES))
    tolerance = 1e-2 if expected.itemsize == 2 else 3e-4
    scale = np.abs(wanted[np.isfinite(wanted)]).mean()
    return np.allclose(ours, wanted, tolerance, tolerance * scale, equal_nan=True)


def measure(case: Case, library: Library, number: int) -> Measured:
    """One turn of each side, less the cost of a call."""
    inputs = {position: aligned(array) for position, array in case.arrays(False).items()}
    ours, found = library.run(number, inputs)
    others, expected = theirs.run(case, inputs, library.threads)
    return Measured(
        case.name,
        max(ours - library.idle_seconds, RESOLUTION),
        max(others - theirs.idle_seconds(), RESOLUTION),
        all(agree(case, *pair) for pair in zip(found, expected, strict=True)),
    )


def best(turns: Sequence[Measured]) -> Measured:
    """Other work on a machine only ever adds time, so each side's best turn counts."""
    return Measured(
        turns[0].name,
        min(turn.our_seconds for turn in turns),
        min(turn.their_seconds for turn in turns),
        all(turn.agrees for turn in turns),
    )
