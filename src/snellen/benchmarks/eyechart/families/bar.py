"""Bar charts, upright or lying, with each bar's value beside it."""

from msgspec import Struct

from snellen.benchmarks.eyechart.canvas import SIDE, Canvas
from snellen.benchmarks.eyechart.chart import MARGIN, TOP, Theme, begin, upright_axes
from snellen.benchmarks.eyechart.dice import Dice
from snellen.benchmarks.eyechart.puzzle import Family, Puzzle
from snellen.benchmarks.eyechart.series import arrange
from snellen.benchmarks.eyechart.words import WORDS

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

    def paint(self, canvas: Canvas, dice: Dice) -> None:
        theme = begin(canvas, dice, self.title)
        colours = theme.colours if dice.flip() else theme.colours[:1] * len(self.values)
        paint_bars = self._upright if dice.flip() else self._lying
        paint_bars(canvas, dice, theme, colours)

    def _upright(self, canvas: Canvas, dice: Dice, theme: Theme, colours: tuple[str, ...]) -> None:
        (_, top, _, bottom), xs = upright_axes(canvas, dice, theme, [*self.values], SIDE - MARGIN)
        half = (xs[1] - xs[0]) * dice.between(28, 40) / 100
        for x, value, colour in zip(xs, self.values.values(), colours, strict=False):
            y = bottom - (bottom - top) * value / 100
            canvas.box((x - half, y - canvas.size - 9, x + half, y), theme.paper)
            canvas.box((x - half, y, x + half, bottom), colour)
            canvas.text((x, y - 6 - canvas.size / 2), str(value), theme.ink)

    def _lying(self, canvas: Canvas, dice: Dice, theme: Theme, colours: tuple[str, ...]) -> None:
        left = round(MARGIN + canvas.width(*self.values) + 8)
        length = SIDE - MARGIN - canvas.width("100") / 2 - left
        bottom = SIDE - MARGIN - canvas.size - 8
        for tick in range(0, 101, dice.pick((20, 25))):
            x = left + length * tick / 100
            canvas.box((x - 1, TOP, x, bottom), theme.grid if tick else theme.ink)
            canvas.text((x, bottom + 8 + canvas.size / 2), str(tick), theme.ink)
        step = (bottom - TOP) / len(self.values)
        half = step * dice.between(26, 38) / 100
        for index, (label, value) in enumerate(self.values.items()):
            x, y = left + length * value / 100, TOP + step * (index + 0.5)
            clear = (x, y - canvas.size, x + canvas.width(str(value)) + 9, y + canvas.size)
            canvas.box(clear, theme.paper)
            canvas.box((left, y - half, x, y + half), colours[index])
            canvas.text((left - 8, y), label, theme.ink, "r")
            canvas.text((x + 6, y), str(value), theme.ink, "l")


def _pose(task: str, dice: Dice, right: int) -> Puzzle:
    topic = dice.pick(WORDS.topics)
    count = 5 if task == "compare" else dice.between(4, 5)
    labels = dice.sample(topic.labels, count)
    series = arrange(task, labels, dice.spaced(count, 11, 92, gap=7), right)
    chart = BarChart(dice.pick(topic.titles), dict(dice.shuffled(series.values.items())))
    question = _QUESTIONS[task].format(noun=topic.noun, subject=series.subject)
    return Puzzle(question, series.options, chart)


FAMILY = Family("bar", tuple(_QUESTIONS), _pose)
