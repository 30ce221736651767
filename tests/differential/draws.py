"""Random choices, sizes and numbers for a model that runs on several data sets."""

import random
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import onnx
from numpy.typing import NDArray

from tests.differential.oracle import Array, is_float

T = TypeVar("T")
Size = NDArray[np.int64]  # one number for each data set
Shape = Sequence[Size | int]

DATA_SETS = 3
SPECIAL_FLOATS = (np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, -1.0, 0.5, 2.5, 1e-4, 30.0, -30.0)
WORDS = ("", "a", "b", "The", "two words", " a b  c ", "a-b", "Zebra")


def at(entries: Any, run: int) -> Any:
    """A size, or a list that holds sizes, as it is in one data set."""
    if isinstance(entries, list | tuple):
        return [at(entry, run) for entry in entries]
    return int(entries[run]) if isinstance(entries, np.ndarray) else entries


def dtype_named(name: str) -> np.dtype[Any]:
    return onnx.helper.tensor_dtype_to_np_dtype(onnx.TensorProto.DataType.Value(name.upper()))


class Draws:
    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)
        # With constant operands alone, the converter folds what it can.
        self.all_constant = self.chance(0.15)
        self.share_varying = 0 if self.all_constant else self.pick(0, 0.4, 0.4, 0.9)

    def chance(self, probability: float = 0.5) -> bool:
        return self.random.random() < probability

    def pick(self, *options: T) -> T:
        return self.random.choice(options)

    def maybe(self, *options: T) -> T | None:
        """One of the options or, to leave something at its default, nothing."""
        return self.pick(*options) if self.chance(0.6) else None

    def integer(self, low: int, high: int) -> int:
        return self.random.randint(low, high)

    def integers(self, count: int, low: int, high: int) -> list[int]:
        return [self.integer(low, high) for _ in range(count)]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return self.random.sample(items, len(items))

    def axis(self, rank: int) -> int:
        return self.integer(-rank, rank - 1)

    def axes(self, rank: int, least: int = 1) -> list[int]:
        chosen = self.random.sample(range(rank), self.integer(min(least, rank), rank))
        return [axis - self.pick(0, rank) for axis in chosen]

    def size(self, low: int = 0, high: int = 5) -> Size:
        def one() -> int:
            return 0 if low == 0 and self.chance(0.05) else self.integer(max(low, 1), high)

        if self.chance(self.share_varying):
            return np.array([one() for _ in range(DATA_SETS)])
        return np.full(DATA_SETS, one())

    def width(self, low: int = 0) -> Size:
        """A size that is often large enough for whole vectors and tiles."""
        return self.size(low, self.pick(5, 20, 40, 140))

    def shape(self, least: int = 0, most: int = 4, low: int = 0) -> list[Size]:
        rank = self.integer(least, most)
        shape = [self.size(low) for _ in range(rank)]
        for _ in range(self.pick(0, 1, 2 if rank < 4 else 1) if rank else 0):
            shape[self.axis(rank)] = self.width(low)
        return shape if np.prod(shape, axis=0).max() < 30_000 else self.shape(least, most, low)

    def narrowed(self, shape: Shape) -> list[Size | int]:
        """A shape that broadcasts to the given one, perhaps only in some of the data sets."""

        def narrow(size: Size | int) -> Size | int:
            if self.chance(self.share_varying / 4):
                return np.where(self.integers(DATA_SETS, 0, 1), size, 1)
            return 1 if self.chance(0.3) else size

        return [narrow(size) for size in shape[self.pick(0, self.integer(0, len(shape))) :]]

    def arrays(self, make: Callable[[np.random.Generator, int], Array], same: bool) -> list[Array]:
        """Calls `make` for each data set. With `same`, equal sizes give equal arrays."""
        seed = self.random.getrandbits(32)
        return [
            np.asarray(make(np.random.default_rng([seed, 0 if same else run]), run))
            for run in range(DATA_SETS)
        ]


def numbers(
    rng: np.random.Generator, shape: list[int], dtype: np.dtype[Any], low: float, high: float
) -> Array:
    if dtype.kind == "O":
        return np.array(rng.choice(WORDS, shape), object)
    if dtype.kind == "b":
        return rng.random(shape) < 0.5
    if dtype.name == "float8_e8m0fnu":
        return np.asarray(2.0 ** rng.integers(-3, 4, shape)).astype(dtype)
    if is_float(dtype):
        # Few distinct values, so that there are ties and sums are exact.
        return np.asarray(low + (high - low) * rng.integers(0, 33, shape) / 32).astype(dtype)
    low = max(low, 0) if dtype.name.startswith("u") else low
    return np.asarray(rng.integers(int(np.ceil(low)), int(high) + 1, shape)).astype(dtype)


def with_extremes(rng: np.random.Generator, array: Array) -> Array:
    if is_float(array.dtype):
        extremes = np.array(SPECIAL_FLOATS).astype(array.dtype)
    elif array.dtype.kind in "iu":
        limits = np.iinfo(array.dtype)
        extremes = np.array([limits.min, limits.max, limits.max // 2 + 2], array.dtype)
    else:
        return array
    return np.where(rng.random(array.shape) < 0.3, rng.choice(extremes, array.shape), array)
