"""The table of generators."""

from collections.abc import Callable
from dataclasses import dataclass

from onnx import defs

from tests.differential.builder import Builder

Generate = Callable[[Builder], None]


@dataclass(frozen=True)
class Generator:
    generate: Generate
    opsets: tuple[int, ...]
    weight: int  # how many draws it gets for each one of a single op
    always_valid: bool = False  # if so, a draw that a reference refuses is lost, not replaced


GENERATORS: dict[str, Generator] = {}


def ops(names: str, since: int = 1) -> Callable[[Generate], Generate]:
    """Registers a generator for these ops, in each opset that changed them."""

    def register(generate: Generate) -> Generate:
        schemas = defs.get_all_schemas_with_history()
        for name in names.split():
            versions = {s.since_version for s in schemas if s.name == name and not s.deprecated}
            opsets = tuple(sorted({max(version, since) for version in versions}))
            GENERATORS[name] = Generator(generate, opsets, 1)
        return generate

    return register


def graphs(weight: int) -> Callable[[Generate], Generate]:
    """Registers a generator of graphs with many ops, under its own name."""

    def register(generate: Generate) -> Generate:
        GENERATORS[generate.__name__] = Generator(generate, (9, 11, 13, 17, 18, 21, 23), weight)
        return generate

    return register


def boundaries(weight: int) -> Callable[[Generate], Generate]:
    """As `graphs`, for a generator that builds only valid graphs, and chooses their data."""

    def register(generate: Generate) -> Generate:
        GENERATORS[generate.__name__] = Generator(generate, (17, 21, 23), weight, always_valid=True)
        return generate

    return register
