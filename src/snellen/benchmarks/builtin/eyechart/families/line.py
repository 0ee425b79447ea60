"""Line charts: one line with its values written out, or four lines and a legend."""

from itertools import accumulate

from msgspec import Struct

from snellen.benchmarks.builtin.eyechart.canvas import SIDE, Canvas, Point
from snellen.benchmarks.builtin.eyechart.chart import MARGIN, Theme, begin, legend, vertical_axes
from snellen.benchmarks.builtin.eyechart.puzzle import OPTIONS, Family, Puzzle
from snellen.benchmarks.builtin.eyechart.seeded import SeededRandom
from snellen.benchmarks.builtin.eyechart.series import arrange
from snellen.benchmarks.builtin.eyechart.words import WORDS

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

    def paint(self, canvas: Canvas, rng: SeededRandom) -> None:
        theme = begin(canvas, rng, self.title)
        alone = len(self.lines) == 1
        floor = SIDE - MARGIN if alone else legend(canvas, theme, [*self.lines]) - 6
        (_, top, _, bottom), xs = vertical_axes(canvas, rng, theme, self.periods, floor)
        width = rng.between(3, 4)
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


def _periods(rng: SeededRandom) -> tuple[str, tuple[str, ...]]:
    if rng.flip():
        first = rng.between(0, len(WORDS.months) - _POINTS)
        return "month", WORDS.months[first : first + _POINTS]
    first = rng.between(2001, 2020)
    return "year", tuple(str(first + index) for index in range(_POINTS))


def _add_line(rng: SeededRandom, lines: list[Line], signs: list[int]) -> None:
    """Add a line that steps up and down as `signs` say, and shares no point with another."""
    while True:
        steps = [sign * rng.between(1, 3) * _UNIT for sign in signs]
        line = tuple(accumulate(steps, initial=rng.between(1, 16) * _UNIT))
        meets = any(a == b for other in lines for a, b in zip(line, other, strict=True))
        if not meets and min(line) > 0 and max(line) < 100:
            lines.append(line)
            return


def _four_lines(rng: SeededRandom, sign: int) -> list[Line]:
    """Return four lines, of which only the first moves in the direction `sign` at every step."""
    lines: list[Line] = []
    _add_line(rng, lines, [sign] * (_POINTS - 1))
    while len(lines) < OPTIONS:
        free = [rng.pick((1, -1)) for _ in range(_POINTS - 2)]
        _add_line(rng, lines, rng.shuffled([-sign, *free]))
    return lines


def _make_puzzle(task: str, rng: SeededRandom, right: int) -> Puzzle:
    period, periods = _periods(rng)
    if task in _ONE_LINE_QUESTIONS:
        series = arrange(task, rng.shuffled(periods), rng.spaced(_POINTS, 11, 92, gap=7), right)
        title, line = rng.pick(WORDS.measures), tuple(series.values[name] for name in periods)
        question = _ONE_LINE_QUESTIONS[task].format(period=period, subject=series.subject)
        return Puzzle(question, series.options, LineChart(title, periods, {title: line}))

    topic = rng.pick(WORDS.topics)
    labels = rng.sample(topic.labels, OPTIONS)
    sign, verb = rng.pick(((1, "rises"), (-1, "falls")))
    lines = _four_lines(rng, sign)
    if task == "trend":
        question = f"Which {topic.noun} has a line that {verb} at every step?"
    else:
        when = rng.between(0, _POINTS - 1)
        question = f"Which {topic.noun} has the highest value in {periods[when]}?"
        lines.sort(key=lambda line: -line[when])
    lines[0], lines[right] = lines[right], lines[0]
    named = dict(rng.shuffled(zip(labels, lines, strict=True)))
    return Puzzle(question, tuple(labels), LineChart(rng.pick(topic.titles), periods, named))


FAMILY = Family("line", ("largest", "trend", "value", "compare", "smallest"), _make_puzzle)
