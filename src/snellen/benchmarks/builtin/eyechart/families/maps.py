"""Maps of an island with nine regions: their towns, a legend to their colours, or roads."""

from itertools import pairwise, product

from msgspec import Struct

from snellen.benchmarks.builtin.eyechart.canvas import SIDE, Canvas, Point
from snellen.benchmarks.builtin.eyechart.chart import Theme, legend
from snellen.benchmarks.builtin.eyechart.puzzle import OPTIONS, Family, Puzzle, as_options, on_grid
from snellen.benchmarks.builtin.eyechart.seeded import SeededRandom
from snellen.benchmarks.builtin.eyechart.series import arrange
from snellen.benchmarks.builtin.eyechart.words import WORDS

_INK, _SEA = "#23282d", "#a9d3ec"
_TINTS = ("#f5d77a", "#a8d59a", "#f2a9a0", "#c9b3e0")
_LANDS = ("#eef0dc", "#e3ecd0", "#f3eedd", "#dbe8c8")
_NEIGHBOURS = tuple(
    (a, b) for a in range(9) for b in (a + 1, a + 3) if b < 9 and (b - a == 3 or b % 3)
)


def _winding(
    rng: SeededRandom, start: Point, end: Point, sway: float, depth: int = 4
) -> list[Point]:
    if not depth:
        return [start, end]
    x, y = ((a + b) / 2 + sway * rng.between(-9, 9) / 9 for a, b in zip(start, end, strict=True))
    halves = [
        _winding(rng, *ends, sway * 0.62, depth - 1) for ends in pairwise((start, (x, y), end))
    ]
    return halves[0][:-1] + halves[1]


def _island(
    canvas: Canvas, rng: SeededRandom, colours: list[str], border: str, floor: int
) -> list[Point]:
    """Paint the sea and nine regions above `floor`. Return the regions' middles."""
    canvas.fill(_SEA)
    corners = {}
    for row, column in product(range(4), repeat=2):
        x, y = 16 + (SIDE - 32) * column / 3, 20 + (floor - 40) * row / 3
        if row % 3 == column % 3 == 0:  # The island's own corners draw in, to round it.
            x += rng.between(16, 30) * (-1 if column else 1)
            y += rng.between(25, 55) * (-1 if row else 1)
        else:
            x += rng.between(-12, 12) if row % 3 else rng.between(-35, 35)
            y += rng.between(-24, 24) if row % 3 else rng.between(-10, 10)
        corners[row, column] = x, y
    edges: dict[tuple[Point, Point], list[Point]] = {}
    middles = []
    for cell, colour in enumerate(colours):
        row, column = divmod(cell, 3)
        ring = [corners[row + a, column + b] for a, b in ((0, 0), (0, 1), (1, 1), (1, 0), (0, 0))]
        for start, end in pairwise(ring):
            shared = edges.get((end, start))
            edges[start, end] = shared[::-1] if shared else _winding(rng, start, end, 13, depth=5)
        outline = [point for ends in pairwise(ring) for point in edges[ends]]
        canvas.polygon(outline, colour)
        middles.append((sum(x for x, _ in ring[1:]) / 4, sum(y for _, y in ring[1:]) / 4))
    for (start, end), points in edges.items():
        canvas.line(points, border if (end, start) in edges else "#5b8fb0", 1.3)
    canvas.polygon([(16, 8), (23, 32), (16, 26), (9, 32)], _INK)  # North.
    canvas.box((SIDE - 58, floor - 13, SIDE - 8, floor - 7), _INK)  # The scale.
    canvas.box((SIDE - 33, floor - 12, SIDE - 9, floor - 8), "#ffffff")
    return middles


def _town(canvas: Canvas, at: Point) -> None:
    canvas.disc(at, 2.5 + canvas.size / 6, _INK)
    canvas.disc(at, 1.2 + canvas.size / 8, "#ffffff")


class Regions(Struct, frozen=True):
    towns: tuple[tuple[str, str], ...]
    """Each region with its town. The first lies in the canvas's cell."""

    def paint(self, canvas: Canvas, rng: SeededRandom) -> None:
        tints = rng.shuffled(_TINTS)
        colours = [tints[(cell % 3 + cell // 3 * 2) % 4] for cell in range(9)]
        middles = _island(canvas, rng, colours, "#ffffff", SIDE)
        size = canvas.size
        for (x, y), (region, town) in zip(
            middles, on_grid(self.towns, canvas.cell, rng), strict=True
        ):
            canvas.text((x, y - size - 10), region.upper(), _INK, bold=True)
            _town(canvas, (x, y + 2))
            canvas.text((x, y + size * 0.8 + 9), town, _INK)


class Crops(Struct, frozen=True):
    crops: dict[str, str]

    def paint(self, canvas: Canvas, rng: SeededRandom) -> None:
        key = dict(zip(sorted({*self.crops.values()}), rng.shuffled(_TINTS), strict=True))
        regions, floor = rng.shuffled(self.crops), SIDE - 52
        middles = _island(canvas, rng, [key[self.crops[r]] for r in regions], "#5d5d5d", floor)
        for middle, region in zip(middles, regions, strict=True):
            canvas.text(middle, region.upper(), _INK, bold=True)
        canvas.box((0, SIDE - 16 - 1.9 * max(canvas.size, 10), SIDE, SIDE), "#ffffff")
        legend(canvas, Theme("#ffffff", _INK, _INK, tuple(key.values())), [*key])


class Roads(Struct, frozen=True):
    towns: tuple[str, ...]
    numbers: dict[tuple[int, int], int]
    """The number on each road, keyed by its two towns' positions."""

    def paint(self, canvas: Canvas, rng: SeededRandom) -> None:
        lands = [rng.pick(_LANDS) for _ in range(9)]
        middles = _island(canvas, rng, lands, "#c9cdb8", SIDE)
        canvas.line(_winding(rng, (SIDE * 0.36, 110), (SIDE * 0.62, SIDE), 40), _SEA, 3)
        size, shield = canvas.size, rng.pick(("#1d6b3c", "#1c4f9c", "#a3282b"))
        spots = [(x * 1.1 - SIDE / 20, y + rng.between(-6, 22)) for x, y in middles]
        for (a, b), number in self.numbers.items():
            road = _winding(rng, spots[a], spots[b], 7, depth=2)
            canvas.line(road, "#c98f2e", 4.5)
            canvas.line(road, "#ffe08a", 2.5)
            (x, y), across, up = road[2], size * 0.9 + 3, size * 0.6 + 3
            canvas.box((x - across, y - up, x + across, y + up), shield, 3)
            canvas.text((x, y), str(number), "#ffffff", bold=True)
        for (x, y), town in zip(spots, self.towns, strict=True):
            _town(canvas, (x, y))
            across, top = canvas.width(town) / 2 + 3, y - size * 1.5 - 10
            canvas.box((x - across, top, x + across, y - 6), "#fbfbf4", 3)
            canvas.text((x, top + size * 0.7 + 2), town, _INK)


def _make_puzzle(task: str, rng: SeededRandom, right: int) -> Puzzle:
    regions = rng.sample((name for name in WORDS.shops if len(name) <= 6), 9)
    towns = rng.sample(WORDS.towns, 9)
    if task == "town":
        turned = towns[right:] + towns[:right]
        question = f"On the map, which town lies in the region of {regions[0]}?"
        return Puzzle(
            question, as_options(towns), Regions(tuple(zip(regions, turned, strict=True)))
        )
    if task == "legend":
        crops = rng.sample(WORDS.crops, OPTIONS)
        grown = [*crops, *(rng.pick(crops) for _ in range(5))]
        grown[0], grown[right] = grown[right], grown[0]
        question = f"According to the map's legend, which crop is grown in {regions[0]}?"
        return Puzzle(question, tuple(crops), Crops(dict(zip(regions, grown, strict=True))))
    roads = rng.shuffled(_NEIGHBOURS)
    series = arrange("value", [*map(str, roads)], rng.spaced(len(roads), 10, 99, gap=1), right)
    start, end = rng.shuffled(towns[place] for place in roads[0])
    question = f"On the map, what is the number of the road that joins {start} and {end}?"
    numbers = dict(zip(roads, series.values.values(), strict=True))
    return Puzzle(question, series.options, Roads(tuple(towns), numbers))


FAMILY = Family("map", ("town", "legend", "route"), _make_puzzle, placed=("town",))
