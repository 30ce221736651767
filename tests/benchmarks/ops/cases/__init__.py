"""The cases, in families."""

from tests.benchmarks.ops.cases import (
    elementwise,
    indexing,
    layers,
    moving,
    quantized,
    reductions,
    signals,
    tabular,
    windows,
)

FAMILIES = {
    "functions": elementwise.functions,
    "arithmetic": elementwise.arithmetic,
    "logic": elementwise.logic,
    "casts": elementwise.casts,
    "moving": moving.cases,
    "indexing": indexing.cases,
    "reductions": reductions.reductions,
    "norms": reductions.norms,
    "pools": windows.pools,
    "sampling": windows.sampling,
    "products": layers.products,
    "convolutions": layers.convolutions,
    "sequences": layers.sequences,
    "quantized": quantized.cases,
    "signals": signals.cases,
    "tabular": tabular.cases,
}
