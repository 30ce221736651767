"""Times greedy decoding, with the cache fed back, beside ONNX Runtime."""

from statistics import median

from tests.benchmarks import table
from tests.benchmarks.measure import Settings
from tests.models.generation import Generators

HEADER = (
    table.line(["model", "tokens a second", "ONNX Runtime", "speed-up"]) + "\n|---|--:|--:|--:|"
)


def row(name: str, settings: Settings) -> str:
    """The two take turns, so that a slow spell of the machine falls on both."""
    both = Generators(name, settings.threads, settings.march)
    rounds = [(both.ours().rate, both.theirs().rate) for _ in range(settings.rounds)]
    ours, theirs = map(median, zip(*rounds, strict=True))
    return table.line([name, table.number(ours), table.number(theirs), f"{ours / theirs:.2f}"])
