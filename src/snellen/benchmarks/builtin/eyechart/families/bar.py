"""Bar charts, vertical or horizontal, with each bar's value beside it."""

from msgspec import Struct

from snellen.benchmarks.builtin.eyechart.canvas import SIDE, Canvas
from snellen.benchmarks.builtin.eyechart.chart import MARGIN, TOP, Theme, begin, vertical_axes
from snellen.benchmarks.builtin.eyechart.puzzle import Family, Puzzle
from snellen.benchmarks.builtin.eyechart.seeded import SeededRandom
from snellen.benchmarks.builtin.eyechart.series import arrange
from snellen.benchmarks.builtin.eyechart.words import WORDS

_QUESTIONS = {
    "value": "What is the value of the bar for {subject}?",
    "largest": "Which {noun} has the highest value in the chart?",
    "label": "Which {noun} has a value of {subject} in the chart?",
    "smallest": "Which {noun} has the lowest value in the chart?",
    "compare": "Which {noun} has a higher value than {subject} in the chart?",
}


class BarChart(Struct, frozen=True):
    title: str
    values: dict[str, int]

    def paint(self, canvas: Canvas, rng: SeededRandom) -> None:
        theme = begin(canvas, rng, self.title)
        colours = theme.colours if rng.flip() else theme.colours[:1] * len(self.values)
        paint_bars = self._vertical if rng.flip() else self._horizontal
        paint_bars(canvas, rng, theme, colours)

    def _vertical(
        self, canvas: Canvas, rng: SeededRandom, theme: Theme, colours: tuple[str, ...]
    ) -> None:
        (_, top, _, bottom), xs = vertical_axes(canvas, rng, theme, [*self.values], SIDE - MARGIN)
        half = (xs[1] - xs[0]) * rng.between(28, 40) / 100
        for x, value, colour in zip(xs, self.values.values(), colours, strict=False):
            y = bottom - (bottom - top) * value / 100
            canvas.box((x - half, y - canvas.size - 9, x + half, y), theme.paper)
            canvas.box((x - half, y, x + half, bottom), colour)
            canvas.text((x, y - 6 - canvas.size / 2), str(value), theme.ink)

    def _horizontal(
        self, canvas: Canvas, rng: SeededRandom, theme: Theme, colours: tuple[str, ...]
    ) -> None:
        left = round(MARGIN + canvas.width(*self.values) + 8)
        length = SIDE - MARGIN - canvas.width("100") / 2 - left
        bottom = SIDE - MARGIN - canvas.size - 8
        for tick in range(0, 101, rng.pick((20, 25))):
            x = left + length * tick / 100
            canvas.box((x - 1, TOP, x, bottom), theme.grid if tick else theme.ink)
            canvas.text((x, bottom + 8 + canvas.size / 2), str(tick), theme.ink)
        step = (bottom - TOP) / len(self.values)
        half = step * rng.between(26, 38) / 100
        for index, (label, value) in enumerate(self.values.items()):
            x, y = left + length * value / 100, TOP + step * (index + 0.5)
            clear = (x, y - canvas.size, x + canvas.width(str(value)) + 9, y + canvas.size)
            canvas.box(clear, theme.paper)
            canvas.box((left, y - half, x, y + half), colours[index])
            canvas.text((left - 8, y), label, theme.ink, "r")
            canvas.text((x + 6, y), str(value), theme.ink, "l")


def _make_puzzle(task: str, rng: SeededRandom, right: int) -> Puzzle:
    topic = rng.pick(WORDS.topics)
    count = 5 if task == "compare" else rng.between(4, 5)
    labels = rng.sample(topic.labels, count)
    series = arrange(task, labels, rng.spaced(count, 11, 92, gap=7), right)
    chart = BarChart(rng.pick(topic.titles), dict(rng.shuffled(series.values.items())))
    question = _QUESTIONS[task].format(noun=topic.noun, subject=series.subject)
    return Puzzle(question, series.options, chart)


FAMILY = Family("bar", tuple(_QUESTIONS), _make_puzzle)
