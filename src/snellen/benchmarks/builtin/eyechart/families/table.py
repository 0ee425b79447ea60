"""Tables with a column of names and three columns of numbers."""

from msgspec import Struct

from snellen.benchmarks.builtin.eyechart.canvas import SIDE, Canvas
from snellen.benchmarks.builtin.eyechart.chart import MARGIN, TOP, begin, ink_on
from snellen.benchmarks.builtin.eyechart.puzzle import Family, Puzzle
from snellen.benchmarks.builtin.eyechart.seeded import SeededRandom
from snellen.benchmarks.builtin.eyechart.series import arrange
from snellen.benchmarks.builtin.eyechart.words import WORDS

_COLUMNS = 3
_QUESTIONS = {
    "value": "In the table, what is the number for {subject} in the {column} column?",
    "label": "In the table, which {noun} has {subject} in the {column} column?",
    "largest": "In the table, which {noun} has the highest number in the {column} column?",
    "smallest": "In the table, which {noun} has the lowest number in the {column} column?",
}


class DrawnTable(Struct, frozen=True):
    title: str
    rows: tuple[tuple[str, ...], ...]
    """The first holds the headings."""

    def paint(self, canvas: Canvas, rng: SeededRandom) -> None:
        left, right, pad = MARGIN, SIDE - MARGIN, 10
        height = min(canvas.size * 2 + 32, (SIDE - MARGIN - TOP) // len(self.rows))
        top = max(TOP, (SIDE - height * len(self.rows)) // 2 + MARGIN)
        theme = begin(canvas, rng, self.title, top)
        width = (right - left) * 0.24
        edges = [right - width * (_COLUMNS - index) for index in range(_COLUMNS)]
        style = rng.pick(("striped", "ruled", "grid"))
        align, indent = rng.pick((("m", width / 2), ("r", width - pad)))
        for index, (name, *cells) in enumerate(self.rows):
            y, heading, ink = top + height * index, index == 0, theme.ink
            if heading and style != "ruled":
                canvas.box((left, y, right, y + height), theme.colours[0])
                ink = ink_on(theme.colours[0])
            elif style == "striped" and index % 2 == 0:
                canvas.box((left, y, right, y + height), theme.grid)
            rule = theme.ink if heading and style == "ruled" else theme.grid
            canvas.box((left, y + height - 2, right, y + height), rule)
            canvas.text((left + pad, y + height / 2), name, ink, "l", heading)
            for edge, cell in zip(edges, cells, strict=True):
                canvas.text((edge + indent, y + height / 2), cell, ink, align, heading)
        if style == "grid":
            for x in (left, *edges, right - 2):
                canvas.box((x, top + height, x + 2, top + height * len(self.rows)), theme.grid)


def _make_puzzle(task: str, rng: SeededRandom, right: int) -> Puzzle:
    topic, count = rng.pick(WORDS.topics), rng.between(4, 7)
    labels, headings = rng.sample(topic.labels, count), rng.sample(topic.columns, _COLUMNS)
    numbers = rng.spaced(count * _COLUMNS, 10, rng.pick((99, 999)), gap=1)
    columns = [numbers[index::_COLUMNS] for index in range(_COLUMNS)]
    asked = rng.between(0, _COLUMNS - 1)
    series = arrange(task, labels, columns[asked], right)
    columns[asked] = [series.values[label] for label in labels]
    body = rng.shuffled(tuple(map(str, row)) for row in zip(labels, *columns, strict=True))
    title = f"Table {rng.between(1, 9)}. Results by {topic.noun}"
    question = _QUESTIONS[task].format(
        noun=topic.noun, subject=series.subject, column=headings[asked]
    )
    return Puzzle(
        question, series.options, DrawnTable(title, ((topic.noun.title(), *headings), *body))
    )


FAMILY = Family("table", tuple(_QUESTIONS), _make_puzzle)
