"""Signs over a shop, by a road and in a hall. A sign shrinks with its text, as if farther off."""

from msgspec import Struct

from snellen.benchmarks.builtin.eyechart import scenery
from snellen.benchmarks.builtin.eyechart.canvas import SIDE, Box, Canvas, Point
from snellen.benchmarks.builtin.eyechart.puzzle import OPTIONS, Family, Puzzle, as_options
from snellen.benchmarks.builtin.eyechart.seeded import SeededRandom
from snellen.benchmarks.builtin.eyechart.series import arrange
from snellen.benchmarks.builtin.eyechart.words import WORDS

_DIRECTIONS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
_ARROW = ((1, 0), (0.1, 0.8), (0.1, 0.25), (-1, 0.25), (-1, -0.25), (0.1, -0.25), (0.1, -0.8))
# Board and ink.
_SHOP_COLOURS = (("#14342b", "#f6e7b4"), ("#7a1f2b", "#ffffff"), ("#fdf6e3", "#26221c"))
_ROAD_COLOURS = (("#0b6b3a", "#ffffff"), ("#12499c", "#ffffff"), ("#fafafa", "#111111"))
_HALL_COLOURS = (("#1b1b1d", "#ffd21f"), ("#ffd21f", "#111111"), ("#14306b", "#ffffff"))


class ShopSign(Struct, frozen=True):
    word: str

    def paint(self, canvas: Canvas, rng: SeededRandom) -> None:
        board, ink = rng.pick(_SHOP_COLOURS)
        width = canvas.width(self.word.upper(), bold=True) + 3 * canvas.size
        box = _place(rng, width, canvas.size * 2.8, (130, 160, SIDE - 130, 250))
        scenery.shop(canvas, rng, box)
        _board(canvas, box, board, ink)
        canvas.text(_middle(box, 0, 1), self.word.upper(), ink, bold=True)


class NumberSign(Struct, frozen=True):
    heading: str
    number: str

    def paint(self, canvas: Canvas, rng: SeededRandom) -> None:
        width = canvas.width(self.heading, self.number, bold=True) + 2.4 * canvas.size
        box, ink = _road_sign(canvas, rng, width, rows=2)
        for row, text in enumerate((self.heading, self.number)):
            canvas.text(_middle(box, row, 2), text, ink, bold=True)


class DistanceSign(Struct, frozen=True):
    values: dict[str, int]

    def paint(self, canvas: Canvas, rng: SeededRandom) -> None:
        pad = canvas.size * 1.1
        width = canvas.width(*self.values, bold=True) + canvas.width("000 km", bold=True) + 3 * pad
        box, ink = _road_sign(canvas, rng, width, len(self.values))
        for row, (town, distance) in enumerate(self.values.items()):
            _, y = _middle(box, row, len(self.values))
            canvas.text((box[0] + pad, y), town, ink, "l", bold=True)
            canvas.text((box[2] - pad, y), f"{distance} km", ink, "r", bold=True)


class DirectionSign(Struct, frozen=True):
    arrows: dict[str, str]

    def paint(self, canvas: Canvas, rng: SeededRandom) -> None:
        board, ink = rng.pick(_HALL_COLOURS)
        size, rows = canvas.size, len(self.arrows)
        width = canvas.width(*self.arrows, bold=True) + 4.6 * size
        box = _place(rng, width, size * (2.2 * rows + 1), (40, 50, SIDE - 40, 260))
        scenery.hall(canvas, rng, box)
        _board(canvas, box, board, ink)
        for row, (place, direction) in enumerate(self.arrows.items()):
            x, y = box[0] + 1.8 * size, _middle(box, row, rows)[1]
            dx, dy = (0.75 * size * part for part in _DIRECTIONS[direction])
            canvas.polygon([(x + a * dx - b * dy, y + a * dy + b * dx) for a, b in _ARROW], ink)
            canvas.text((x + 1.6 * size, y), place, ink, "l", bold=True)


def _place(rng: SeededRandom, width: float, height: float, within: Box) -> Box:
    x = rng.between(int(within[0]), int(within[2] - width))
    y = rng.between(int(within[1]), int(within[3] - height))
    return x, y, x + width, y + height


def _middle(box: Box, row: int, rows: int) -> Point:
    """Return the centre of one of a board's rows of text."""
    left, top, right, bottom = box
    return (left + right) / 2, top + (bottom - top) * (row + 0.75) / (rows + 0.5)


def _board(canvas: Canvas, box: Box, board: str, ink: str) -> None:
    left, top, right, bottom = box
    rim = max(1, round(canvas.size / 9))
    for inset, colour in ((0, board), (rim, ink), (2 * rim, board)):
        inner = (left + inset, top + inset, right - inset, bottom - inset)
        canvas.box(inner, colour, max(0, canvas.size * 0.6 - inset))


def _road_sign(canvas: Canvas, rng: SeededRandom, width: float, rows: int) -> tuple[Box, str]:
    """Paint a landscape with an empty board. Return the board's box and the ink for it."""
    board, ink = rng.pick(_ROAD_COLOURS)
    height = canvas.size * (2 * rows + 1)
    foot = scenery.HORIZON + canvas.size * 7  # The larger the sign, the nearer it stands.
    bottom = foot - canvas.size * 6.5
    box = _place(rng, width, height, (200, bottom - height - 12, SIDE - 10, bottom))
    scenery.roadside(canvas, rng, box, foot)
    _board(canvas, box, board, ink)
    return box, ink


def _make_puzzle(task: str, rng: SeededRandom, right: int) -> Puzzle:
    if task == "word":
        words = as_options(rng.shuffled(WORDS.shops))
        return Puzzle("What word is written on the shop's sign?", words, ShopSign(words[right]))
    if task == "number":
        heading = rng.pick(("exit", "route", "junction"))
        numbers = as_options(rng.spaced(OPTIONS, 100, 999, gap=1))
        question = f"What {heading} number is on the sign?"
        return Puzzle(question, numbers, NumberSign(heading.upper(), numbers[right]))
    if task == "distance":
        towns = rng.sample(WORDS.towns, OPTIONS)
        series = arrange("value", towns, rng.spaced(OPTIONS, 10, 99, gap=3), right)
        nearest_first = dict(sorted(series.values.items(), key=lambda entry: entry[1]))
        question = f"According to the sign, how many kilometres away is {series.subject}?"
        return Puzzle(question, series.options, DistanceSign(nearest_first))
    places, directions = rng.sample(WORDS.places, OPTIONS), rng.shuffled(_DIRECTIONS)
    arrows = zip(places, directions[right:] + directions[:right], strict=True)
    question = f"On the sign, which way does the arrow for {places[0]} point?"
    return Puzzle(question, tuple(directions), DirectionSign(dict(rng.shuffled(arrows))))


FAMILY = Family("sign", ("word", "distance", "number", "direction"), _make_puzzle)
