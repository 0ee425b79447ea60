"""Pie and ring charts, with percentages on the slices and names beside them or in a legend."""

from math import cos, radians, sin

from msgspec import Struct

from snellen.benchmarks.builtin.eyechart.canvas import SIDE, Canvas, Point
from snellen.benchmarks.builtin.eyechart.chart import MARGIN, TOP, begin, ink_on, legend
from snellen.benchmarks.builtin.eyechart.puzzle import Family, Puzzle
from snellen.benchmarks.builtin.eyechart.seeded import SeededRandom
from snellen.benchmarks.builtin.eyechart.series import arrange
from snellen.benchmarks.builtin.eyechart.words import WORDS

_QUESTIONS = {
    "largest": "Which {noun} has the largest share of the chart?",
    "value": "What percentage does the chart give for {subject}?",
    "smallest": "Which {noun} has the smallest share of the chart?",
    "label": "Which {noun} has a share of {subject}% in the chart?",
}


class PieChart(Struct, frozen=True):
    title: str
    values: dict[str, int]

    def paint(self, canvas: Canvas, rng: SeededRandom) -> None:
        theme = begin(canvas, rng, self.title)
        has_legend = rng.flip()
        if has_legend:
            floor = legend(canvas, theme, [*self.values]) - 10
            radius = min((floor - TOP) / 2, 185)
        else:
            floor = SIDE - MARGIN
            radius = min(SIDE / 2 - MARGIN - canvas.width(*self.values), 175)
        middle = (TOP + floor) / 2

        def at(angle: float, distance: float) -> Point:
            turn = radians(angle)
            return SIDE / 2 + distance * cos(turn), middle + distance * sin(turn)

        start = -90.0
        for (label, value), colour in zip(self.values.items(), theme.colours, strict=False):
            end, angle = start + value * 3.6, start + value * 1.8
            canvas.disc(at(0, 0), radius, colour, start, end)
            canvas.line([at(start, radius + 1), at(0, 0), at(end, radius + 1)], theme.paper, 2)
            canvas.text(at(angle, radius * 0.72), f"{value}%", ink_on(colour), bold=True)
            if not has_legend:
                x, y = at(angle, radius + 8)
                y += sin(radians(angle)) * canvas.size * 0.7
                canvas.text((x, y), label, theme.ink, "l" if x > SIDE / 2 else "r")
            start = end
        if rng.flip():
            canvas.disc(at(0, 0), radius * 0.44, theme.paper)


def _shares(rng: SeededRandom, count: int) -> list[int]:
    """Return percentages that add up to 100, at least 3 apart and large enough for a label."""
    shares = [10 + 3 * rank for rank in range(count)]
    while spare := 100 - sum(shares):
        raised = rng.between(1, min(count, spare))
        rise = rng.between(1, min(spare // raised, 6))
        shares[-raised:] = [share + rise for share in shares[-raised:]]
    return rng.shuffled(shares)


def _make_puzzle(task: str, rng: SeededRandom, right: int) -> Puzzle:
    topic, count = rng.pick(WORDS.topics), rng.between(4, 5)
    series = arrange(task, rng.sample(topic.labels, count), _shares(rng, count), right)
    chart = PieChart(rng.pick(topic.titles), dict(rng.shuffled(series.values.items())))
    question = _QUESTIONS[task].format(noun=topic.noun, subject=series.subject)
    return Puzzle(question, series.options, chart)


FAMILY = Family("pie", tuple(_QUESTIONS), _make_puzzle)
