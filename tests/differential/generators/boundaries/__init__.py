"""Graphs whose data lands where a last bit, or a stray NaN, changes the answer."""

from tests.differential.generators.boundaries import formulas, layers, nonfinite, sizes

__all__ = ["formulas", "layers", "nonfinite", "sizes"]
