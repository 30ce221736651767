"""The speed-ups as an SVG bar chart, on a logarithmic axis whose bars start at 1."""

import math

from tests.benchmarks.measure import Comparison

WIDTH = 760
LEFT, RIGHT, TOP = 180, 710, 64  # the edges of the plot
BAR = 11
GAP = 7
COLOURS = ["#2a6fb0", "#e08a1e", "#4a9a5b", "#8a5fb0"]


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{words}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
    return f'<rect {place} fill="{colour}"/>'


def document(width: int, height: int, shapes: list[str]) -> str:
    size = f'width="{width}" height="{height}"'
    font = 'font-family="sans-serif" font-size="12"'
    root = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>'
    return "\n".join([root, box(0, 0, width, height, "white"), *shapes, "</svg>\n"])


class Axis:
    """Spans whole powers of two around the values and 1."""

    def __init__(self, values: list[float]):
        self.low = math.floor(math.log2(min(*values, 1)))
        self.high = math.ceil(math.log2(max(*values, 2)))

    def x(self, value: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(value) - self.low) / (self.high - self.low)

    def grid(self, bottom: float) -> list[str]:
        shapes = []
        for power in range(self.low, self.high + 1):
            x = self.x(2**power)
            shapes.append(box(x - 0.5, TOP, 1, bottom - TOP, "#333" if power == 0 else "#ddd"))
            shapes.append(text(x, bottom + 14, f"{2**power:g}&#215;", 'text-anchor="middle"'))
        return shapes

    def bar(self, value: float, y: float, colour: str) -> list[str]:
        left, right = sorted([self.x(1), self.x(value)])
        label = text(right + 4, y + BAR - 2, f"{value:.2f}", 'font-size="10"')
        return [box(left, y, right - left, BAR - 1, colour), label]


def draw(series: dict[str, list[Comparison]]) -> str:
    """One group of bars for each model, with a bar for each titled series."""
    everything = [result for results in series.values() for result in results]
    names = list(dict.fromkeys(result.name for result in everything))
    axis = Axis([result.speed_up for result in everything])
    step = BAR * len(series) + GAP
    bottom = TOP + step * len(names)

    shapes = axis.grid(bottom)
    shapes.append(
        text(LEFT, 24, "Speed-up over the faster of ONNX Runtime and OpenVINO", 'font-size="16"')
    )
    for row, name in enumerate(names):
        shapes.append(text(LEFT - 8, TOP + step * (row + 0.5) + 4, name, 'text-anchor="end"'))
    for index, (title, results) in enumerate(series.items()):
        colour = COLOURS[index % len(COLOURS)]
        legend = LEFT + 170 * index
        shapes += [box(legend, 39, 10, 10, colour), text(legend + 14, 48, title)]
        for result in results:
            y = TOP + step * names.index(result.name) + GAP / 2 + BAR * index
            shapes += axis.bar(result.speed_up, y, colour)

    return document(WIDTH, bottom + 24, shapes)
