"""Spectra and random numbers."""

from collections.abc import Iterator

from tests.benchmarks.ops.case import IMAGE, Case, constant, given, random, weights


def cases() -> Iterator[Case]:
    for length in (512, 400):
        yield Case("DFT", f"real {length}", [random((64, length, 1))], onesided=1)
        audio = [random((1, 16000, 1)), constant(160), weights((length,), low=0, high=1)]
        yield Case("STFT", f"of {length}", audio)
    yield Case("DFT", "inverse", [random((64, 512, 2))], inverse=1)
    edges = [given(0, "float32"), given(8000, "float32")]
    yield Case("MelWeightMatrix", "", [given(80), given(2048), given(16000), *edges])
    for op in ("RandomNormalLike", "RandomUniformLike", "Bernoulli"):
        yield Case(op, "", [random(IMAGE, low=0, high=1)], opset=21)
    yield Case("Multinomial", "", [random((4, 50000))], opset=21)
