"""Web pages in a browser's window: a toy shop's products, or a form that has been filled in."""

from msgspec import Struct

from snellen.benchmarks.builtin.eyechart.canvas import SIDE, Canvas
from snellen.benchmarks.builtin.eyechart.puzzle import Family, Puzzle, on_grid
from snellen.benchmarks.builtin.eyechart.seeded import SeededRandom
from snellen.benchmarks.builtin.eyechart.series import arrange
from snellen.benchmarks.builtin.eyechart.things import COLOURS, KINDS, Thing
from snellen.benchmarks.builtin.eyechart.words import WORDS

_INK, _ERROR = "#1f2430", "#d92525"
_BRANDS = ("#1d4ed8", "#0f766e", "#6d28d9", "#334155")
_WIDTH = 154


def _browser(canvas: Canvas, rng: SeededRandom, trade: str, paper: str) -> str:
    """Paint the window and the site's header. Return the site's colour."""
    brand, name = rng.pick(_BRANDS), rng.pick(WORDS.shops)
    canvas.fill(paper)
    canvas.box((0, 0, SIDE, 26), "#dee1e6")
    for index, colour in enumerate(("#ff5f57", "#febc2e", "#28c840")):
        canvas.disc((14 + 14 * index, 13), 4.5, colour)
    canvas.box((64, 4, SIDE - 24, 22), "#ffffff", 9)
    canvas.text((76, 13), f"{name}-{trade}.example".lower(), "#5f6368", "l", size=7)
    canvas.box((0, 26, SIDE, 58), brand)
    canvas.text((14, 42), f"{name} {trade}", "#ffffff", "l", bold=True, size=12)
    for index, link in enumerate(("Home", "Help", "Sign in")):
        canvas.text((SIDE - 140 + 52 * index, 42), link, "#ffffff", size=8)
    return brand


class Shop(Struct, frozen=True):
    prices: tuple[tuple[str, int], ...]
    """The first product stands in the canvas's cell."""

    def paint(self, canvas: Canvas, rng: SeededRandom) -> None:
        brand, size = _browser(canvas, rng, "Toys", "#eef0f4"), canvas.size
        for cell, (name, price) in enumerate(on_grid(self.prices, canvas.cell, rng)):
            x, y = 14 + cell % 3 * (_WIDTH + 11), 68 + cell // 3 * 147
            canvas.box((x, y, x + _WIDTH, y + 137), "#ffffff", 7)
            canvas.text((x + 10, y + 10 + size / 2), name, _INK, "l")
            canvas.text((x + 10, y + 14 + size * 1.9), f"${price}", _INK, "l", bold=True)
            Thing(name.lower(), rng.pick(COLOURS)).paint(canvas, (x + 46, y + 98), 58)
            canvas.disc((x + 130, y + 113), 13, brand)
            canvas.box((x + 124, y + 112, x + 136, y + 114), "#ffffff")
            canvas.box((x + 129, y + 107, x + 131, y + 119), "#ffffff")


class Form(Struct, frozen=True):
    entries: tuple[tuple[str, int], ...]
    """The first field stands in the canvas's cell."""
    rejected: bool

    def paint(self, canvas: Canvas, rng: SeededRandom) -> None:
        brand, size = _browser(canvas, rng, "Services", "#ffffff"), canvas.size
        radius = rng.pick((0, 4, 7))
        for row, heading in enumerate(("1. Your details", "2. Booking", "3. Payment")):
            canvas.text((14, 78 + row * 136), heading, brand, "l", bold=True)
            canvas.box((14, 94 + row * 136, SIDE - 14, 95 + row * 136), "#dfe3ea")
        for y, choice in ((184, "Remember me"), (320, "Send a reminder")):
            canvas.box((14, y - 7, 28, y + 7), rng.pick((brand, "#cfd4dc")), 3)
            canvas.line([(17, y), (20, y + 3), (25, y - 4)], "#ffffff", 2)
            canvas.text((36, y), choice, "#596070", "l")
        for cell, (label, number) in enumerate(on_grid(self.entries, canvas.cell, rng)):
            x, y = 14 + cell % 3 * (_WIDTH + 11), 108 + size + cell // 3 * 136
            marked = self.rejected and cell == canvas.cell
            rim, colour = (2, _ERROR) if marked else (1, "#a9b0bc")
            bottom = y + size + 18
            canvas.text((x, y - 6 - size / 2), label, _INK, "l")
            canvas.box((x, y, x + _WIDTH, bottom), colour, radius)
            canvas.box((x + rim, y + rim, x + _WIDTH - rim, bottom - rim), "#f9fafb", radius)
            canvas.text((x + 9, (y + bottom) / 2), str(number), _INK, "l")
        for x, label, colour, ink in (
            (234, "Cancel", "#e5e7eb", _INK),
            (372, "Submit", brand, "#ffffff"),
        ):
            canvas.box((x, 460, x + 126, 496), colour, radius)
            canvas.text((x + 63, 478), label, ink, bold=True)


def _make_puzzle(task: str, rng: SeededRandom, right: int) -> Puzzle:
    in_shop = task in ("price", "product")
    labels = rng.sample(map(str.title, KINDS) if in_shop else WORDS.fields, 9)
    numbers = rng.spaced(9, 10, 99, gap=1) if in_shop else rng.spaced(9, 1000, 9999, gap=1)
    asks_number = task in ("price", "field")
    series = arrange("value" if asks_number else "label", labels, numbers, right)
    sought = labels[0 if asks_number else right]
    entries = tuple(sorted(series.values.items(), key=lambda entry: entry[0] != sought))
    question = {
        "price": f"On this page, what is the price of the {sought.lower()}, in dollars?",
        "product": f"On this page, which product costs ${series.subject}?",
        "field": f"In this form, what number has been entered under {sought}?",
        "error": "In this form, what is the label of the field that is outlined in red?",
    }[task]
    scene = Shop(entries) if in_shop else Form(entries, rejected=task == "error")
    return Puzzle(question, series.options, scene)


_TASKS = ("price", "field", "product", "error")
FAMILY = Family("page", _TASKS, _make_puzzle, placed=_TASKS)
