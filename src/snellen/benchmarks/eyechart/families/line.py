"""Line charts: one line with its values written out, or four lines and a legend."""

from itertools import accumulate

from msgspec import Struct

from snellen.benchmarks.eyechart.canvas import SIDE, Canvas, Point
from snellen.benchmarks.eyechart.chart import MARGIN, Theme, begin, legend, upright_axes
from snellen.benchmarks.eyechart.dice import Dice
from snellen.benchmarks.eyechart.puzzle import OPTIONS, Family, Puzzle
from snellen.benchmarks.eyechart.series import arrange
from snellen.benchmarks.eyechart.words import WORDS

_POINTS = 5
_UNIT = 6  # Lines that share a chart move on a grid this coarse, so every gap is plain to see.
_ONE_LINE_QUESTIONS = {
    "value": "What is the value of the line in {subject}?",
    "largest": "In which {period} is the line at its highest?",
    "smallest": "In which {period} is the line at its lowest?",
}

Line = tuple[int, ...]


class LineChart(Struct, frozen=True):
    title: str
    periods: tuple[str, ...]
    lines: dict[str, Line]

    def paint(self, canvas: Canvas, dice: Dice) -> None:
        theme = begin(canvas, dice, self.title)
        alone = len(self.lines) == 1
        floor = SIDE - MARGIN if alone else legend(canvas, theme, [*self.lines]) - 6
        (_, top, _, bottom), xs = upright_axes(canvas, dice, theme, self.periods, floor)
        width = dice.between(3, 4)
        for line, colour in zip(self.lines.values(), theme.colours, strict=False):
            ys = [bottom - (bottom - top) * value / 100 for value in line]
            points = list(zip(xs, ys, strict=True))
            if alone:
                _write_values(canvas, theme, line, points)
            canvas.line(points, colour, width)
            for point in points:
                canvas.disc(point, width + 1.5, colour)


def _write_values(canvas: Canvas, theme: Theme, line: Line, points: list[Point]) -> None:
    """Each value goes on a side of its point where the line doesn't pass."""
    for index, (value, (x, y)) in enumerate(zip(line, points, strict=True)):
        higher_before = line[index - 1 if index else 1] > value
        higher_after = line[index + 1 if index + 1 < len(line) else -2] > value
        across, up = canvas.width(str(value)) / 2 + 2, canvas.size / 2 + 2
        x += across * (higher_before - higher_after)
        y += up + 8 if higher_before and higher_after else -up - 8
        canvas.box((x - across, y - up, x + across, y + up), theme.paper)
        canvas.text((x, y), str(value), theme.ink)


def _periods(dice: Dice) -> tuple[str, tuple[str, ...]]:
    if dice.flip():
        first = dice.between(0, len(WORDS.months) - _POINTS)
        return "month", WORDS.months[first : first + _POINTS]
    first = dice.between(2001, 2020)
    return "year", tuple(str(first + index) for index in range(_POINTS))


def _add_line(dice: Dice, lines: list[Line], signs: list[int]) -> None:
    """Add a line that steps up and down as `signs` say, and shares no point with another."""
    while True:
        steps = [sign * dice.between(1, 3) * _UNIT for sign in signs]
        line = tuple(accumulate(steps, initial=dice.between(1, 16) * _UNIT))
        meets = any(a == b for other in lines for a, b in zip(line, other, strict=True))
        if not meets and min(line) > 0 and max(line) < 100:
            lines.append(line)
            return


def _four_lines(dice: Dice, sign: int) -> list[Line]:
    """Only the first goes the way of `sign` at every step."""
    lines: list[Line] = []
    _add_line(dice, lines, [sign] * (_POINTS - 1))
    while len(lines) < OPTIONS:
        free = [dice.pick((1, -1)) for _ in range(_POINTS - 2)]
        _add_line(dice, lines, dice.shuffled([-sign, *free]))
    return lines


def _pose(task: str, dice: Dice, right: int) -> Puzzle:
    period, periods = _periods(dice)
    if task in _ONE_LINE_QUESTIONS:
        series = arrange(task, dice.shuffled(periods), dice.spaced(_POINTS, 11, 92, gap=7), right)
        title, line = dice.pick(WORDS.measures), tuple(series.values[name] for name in periods)
        question = _ONE_LINE_QUESTIONS[task].format(period=period, subject=series.subject)
        return Puzzle(question, series.options, LineChart(title, periods, {title: line}))

    topic = dice.pick(WORDS.topics)
    labels = dice.sample(topic.labels, OPTIONS)
    sign, verb = dice.pick(((1, "rises"), (-1, "falls")))
    lines = _four_lines(dice, sign)
    if task == "trend":
        question = f"Which {topic.noun} has a line that {verb} at every step?"
    else:
        when = dice.between(0, _POINTS - 1)
        question = f"Which {topic.noun} has the highest value in {periods[when]}?"
        lines.sort(key=lambda line: -line[when])
    lines[0], lines[right] = lines[right], lines[0]
    named = dict(dice.shuffled(zip(labels, lines, strict=True)))
    return Puzzle(question, tuple(labels), LineChart(dice.pick(topic.titles), periods, named))


FAMILY = Family("line", ("largest", "trend", "value", "compare", "smallest"), _pose)
