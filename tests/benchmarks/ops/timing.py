"""The clock and the memory that both sides share."""

import statistics
import time
from collections.abc import Callable

import numpy as np

SECONDS = 0.004
COLD_CALLS = 2
FEWEST_CALLS = 3


def median_seconds(call: Callable[[], object], before: Callable[[], None] = lambda: None) -> float:
    """The time of a warm call. `before` runs ahead of each, off the clock."""
    times: list[float] = []
    deadline = time.perf_counter() + SECONDS
    while time.perf_counter() < deadline or len(times) < COLD_CALLS + FEWEST_CALLS:
        before()
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times[COLD_CALLS:])


def aligned(array: np.ndarray) -> np.ndarray:
    """A copy that begins on a cache line, as the values inside a model do."""
    room = np.empty(array.nbytes + 64, np.uint8)
    start = -room.ctypes.data % 64
    copy = room[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy
