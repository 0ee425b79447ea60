"""Small everyday objects, each of one kind and one colour."""

from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec import Struct

from snellen.benchmarks.builtin.eyechart.canvas import Box, Canvas, Point
from snellen.benchmarks.builtin.eyechart.seeded import SeededRandom

_GRID = 20


class _Catalogue(Struct, frozen=True):
    colours: dict[str, str]
    shapes: dict[str, list[tuple[str, list[float]]]]


_CATALOGUE = msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=_Catalogue)
COLOURS = tuple(_CATALOGUE.colours)
KINDS = tuple(_CATALOGUE.shapes)


class Thing(Struct, frozen=True):
    kind: str
    colour: str

    def paint(self, canvas: Canvas, centre: Point, size: float) -> None:
        """`size` is its longer side."""
        for colour, numbers in _CATALOGUE.shapes[self.kind]:
            points = _placed(numbers, centre, size)
            paint = colour or _CATALOGUE.colours[self.colour]
            if len(points) == 1:
                canvas.disc(points[0], numbers[2] * size / _GRID, paint)
            else:
                canvas.polygon(points, paint)

    def box(self, centre: Point, size: float) -> Box:
        corners: list[Point] = []
        for _, numbers in _CATALOGUE.shapes[self.kind]:
            points = _placed(numbers, centre, size)
            reach = numbers[2] * size / _GRID if len(points) == 1 else 0
            corners += [(x + step, y + step) for x, y in points for step in (-reach, reach)]
        xs, ys = zip(*corners, strict=True)
        return min(xs), min(ys), max(xs), max(ys)


_ALL = tuple(Thing(kind, colour) for kind in KINDS for colour in COLOURS)


def _placed(numbers: list[float], centre: Point, size: float) -> list[Point]:
    return [
        (centre[0] + (x / _GRID - 0.5) * size, centre[1] + (y / _GRID - 0.5) * size)
        for x, y in zip(numbers[::2], numbers[1::2], strict=False)
    ]


def assorted(rng: SeededRandom, count: int, but: Callable[[Thing], bool]) -> tuple[Thing, ...]:
    """Return things of any kind and colour, except those that `but` rules out."""
    allowed = [thing for thing in _ALL if not but(thing)]
    return tuple(rng.pick(allowed) for _ in range(count))
