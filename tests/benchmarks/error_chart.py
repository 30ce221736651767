"""Error against speed as an SVG chart, with a panel for each model. Both axes are logarithmic."""

import math
import re

from tests.benchmarks.chart import COLOURS, box, document, text
from tests.benchmarks.quantizing import Point, Sweep

WIDTH, HEIGHT, TOP = 380, 250, 50  # of a panel, and above them
PLOT_WIDTH, PLOT_HEIGHT = 300, 180
SPEEDS = [0.06, 0.25, 1, 4, 8]
ERRORS = [0.001, 0.01, 0.1, 1, 3]


def share(value: float, ticks: list[float]) -> float:
    return min(max(math.log(value / ticks[0]) / math.log(ticks[-1] / ticks[0]), 0), 1)


def panel(sweep: Sweep, left: float, top: float) -> list[str]:
    def x(speed_up: float) -> float:
        return left + PLOT_WIDTH * share(speed_up, SPEEDS)

    def y(error: float) -> float:
        return top + PLOT_HEIGHT * (1 - share(error, ERRORS))

    def mark(point: Point) -> list[str]:
        across, down = x(sweep.float_ms / point.ms), y(point.error)
        # Several tolerances may give one file.
        equals = [other for other in sweep.points if other.error == point.error]
        if point is not equals[0]:
            return []
        label = ", ".join(re.sub("tolerance |quantize_", "", other.title) for other in equals)
        # One of two forms that are nearly equal has its label on the other side.
        flips = label.endswith("products") or len(equals) > 1 or point is sweep.points[1]
        side = 'text-anchor="end" ' if flips else ""
        return [
            box(across - 3, down - 3, 6, 6, COLOURS[0 if point.is_ours else 1]),
            text(across + (-6 if flips else 6), down + 3, label, f'{side}font-size="10"'),
        ]

    shapes = [text(left, top - 8, sweep.name, 'font-weight="bold"')]
    for speed in SPEEDS:
        shapes.append(box(x(speed) - 0.5, top, 1, PLOT_HEIGHT, "#333" if speed == 1 else "#ddd"))
        shapes.append(
            text(x(speed), top + PLOT_HEIGHT + 14, f"{speed:g}&#215;", 'text-anchor="middle"')
        )
    for error in ERRORS:
        shapes.append(box(left, y(error) - 0.5, PLOT_WIDTH, 1, "#ddd"))
        shapes.append(text(left - 6, y(error) + 4, f"{error:g}", 'text-anchor="end"'))
    return shapes + [shape for point in sweep.points for shape in mark(point)]


def draw(sweeps: list[Sweep]) -> str:
    title = "Error (lower is better) against speed-up over the faster peer's float32"
    shapes = [text(50, 20, title, 'font-size="16"')]
    for index, name in enumerate(["onnxconv quantize, by tolerance", "ONNX Runtime's quantisers"]):
        left = 50 + 230 * index
        shapes += [box(left, 31, 10, 10, COLOURS[index]), text(left + 14, 40, name)]
    for index, sweep in enumerate(sweeps):
        shapes += panel(sweep, 50 + WIDTH * (index % 2), TOP + 25 + HEIGHT * (index // 2))
    return document(2 * WIDTH, TOP + HEIGHT * math.ceil(len(sweeps) / 2), shapes)
