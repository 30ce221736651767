"""Importing a module registers its generators."""

from tests.differential.generators import (
    boundaries,
    control,
    elementwise,
    layers,
    machine_learning,
    movement,
    networks,
    patterns,
    reductions,
    shape_arithmetic,
    specialised,
    transformers,
)
from tests.differential.registry import GENERATORS

__all__ = [
    "GENERATORS",
    "boundaries",
    "control",
    "elementwise",
    "layers",
    "machine_learning",
    "movement",
    "networks",
    "patterns",
    "reductions",
    "shape_arithmetic",
    "specialised",
    "transformers",
]
