"""The parts that charts and tables share: colours, a title, a legend, a scale."""

from collections.abc import Sequence

from msgspec import Struct

from snellen.benchmarks.builtin.eyechart.canvas import SIDE, Box, Canvas
from snellen.benchmarks.builtin.eyechart.seeded import SeededRandom

MARGIN = 16
TOP = 68
"""Where the room under the title begins."""

# Paper, ink and grid lines.
_PAPERS = (
    ("#ffffff", "#1a1a1a", "#e2e2e2"),
    ("#ffffff", "#1f2937", "#e5e9f0"),
    ("#fbf7ee", "#2b2620", "#e6dfcf"),
    ("#f1f4f8", "#16202c", "#d8dee8"),
    ("#1c2129", "#f3f5f7", "#38404c"),
)
# The colours of a palette differ plainly, so that a legend can't be misread.
_PALETTES = (
    ("#3b75af", "#ef8636", "#519e3e", "#c53a32", "#9a72c4"),
    ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#8a8a8a"),
    ("#4285f4", "#db4437", "#f4b400", "#0f9d58", "#ab47bc"),
    ("#1b9e77", "#d95f02", "#7570b3", "#e7298a", "#e6c229"),
    ("#2a9d8f", "#e9c46a", "#e76f51", "#5a67d8", "#a0a7b0"),
)


class Theme(Struct, frozen=True):
    paper: str
    ink: str
    grid: str
    colours: tuple[str, ...]


def begin(canvas: Canvas, rng: SeededRandom, title: str, top: float = TOP) -> Theme:
    """Choose colours, and paint the paper and, above `top`, the title."""
    paper, ink, grid = rng.pick(_PAPERS)
    canvas.fill(paper)
    x, align = rng.pick(((MARGIN, "l"), (SIDE / 2, "m")))
    canvas.text(
        (x, top - 24 - canvas.size), title, ink, align, bold=True, size=max(canvas.size + 2, 12)
    )
    return Theme(paper, ink, grid, tuple(rng.shuffled(rng.pick(_PALETTES))))


def ink_on(colour: str) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return "#111111" if 0.3 * red + 0.59 * green + 0.11 * blue > 120 else "#ffffff"


def legend(canvas: Canvas, theme: Theme, labels: Sequence[str]) -> float:
    """Paint a key to the colours along the bottom, in one row or two. Return its top."""
    swatch = max(canvas.size, 10)
    gap, row_height = swatch * 0.4, swatch * 1.9
    entries = [
        (label, colour, 2 * swatch + gap + canvas.width(label))
        for label, colour in zip(labels, theme.colours, strict=False)
    ]
    half = (len(entries) + 1) // 2
    fits = sum(width for *_, width in entries) <= SIDE - MARGIN
    rows = [entries] if fits else [entries[:half], entries[half:]]
    top = SIDE - MARGIN / 2 - row_height * len(rows)
    for index, row in enumerate(rows):
        x = (SIDE + swatch - sum(width for *_, width in row)) / 2
        y = round(top + row_height * (index + 0.5) - swatch / 2)
        for label, colour, width in row:
            canvas.box((x, y, x + swatch, y + swatch), colour, 2)
            canvas.text((x + swatch + gap, y + swatch / 2), label, theme.ink, "l")
            x += width
    return top


def vertical_axes(
    canvas: Canvas, rng: SeededRandom, theme: Theme, labels: Sequence[str], floor: float
) -> tuple[Box, list[float]]:
    """Paint 0 to 100 up the left and labels along the floor. Return the plot and each label's x."""
    left, right = MARGIN + canvas.width("100") + 6, SIDE - MARGIN
    bottom = round(floor - canvas.size * 1.3 - 10)
    for tick in range(0, 101, rng.pick((20, 25))):
        y = bottom - (bottom - TOP) * tick / 100
        canvas.box((left, y, right, y + 1), theme.grid if tick else theme.ink)
        canvas.text((left - 6, y), str(tick), theme.ink, "r")
    if rng.flip():
        canvas.box((left, TOP, left + 1, bottom), theme.ink)
    xs = [left + (right - left) * (index + 0.5) / len(labels) for index in range(len(labels))]
    for x, label in zip(xs, labels, strict=True):
        canvas.box((x, bottom, x + 1, bottom + 4), theme.ink)
        canvas.text((x, bottom + 10 + canvas.size / 2), label, theme.ink)
    return (left, TOP, right, bottom), xs
