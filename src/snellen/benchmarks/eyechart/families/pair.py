"""Two pictures that differ in one detail."""

from snellen.benchmarks.eyechart.dice import Dice
from snellen.benchmarks.eyechart.families.table import Table
from snellen.benchmarks.eyechart.park import Crowd
from snellen.benchmarks.eyechart.puzzle import Family, Puzzle, as_options
from snellen.benchmarks.eyechart.things import COLOURS, KINDS, Thing
from snellen.benchmarks.eyechart.words import WORDS

_BOTH = "Before: <image 1>\nAfter: <image 2>\n"


def _tables(dice: Dice, right: int) -> Puzzle:
    topic = dice.pick(WORDS.topics)
    labels, headings = dice.sample(topic.labels, 5), dice.sample(topic.columns, 3)
    new, *numbers = map(str, dice.spaced(16, 10, 99, gap=1))
    rows = {label: (label, *numbers[index::5]) for index, label in enumerate(labels)}
    order, column, row = dice.shuffled(labels), dice.between(1, 3), rows[labels[right]]
    changed = rows | {labels[right]: (*row[:column], new, *row[column + 1 :])}
    before, after = (
        Table(
            f"Results by {topic.noun}",
            ((topic.noun.title(), *headings), *map(by.__getitem__, order)),
        )
        for by in (rows, changed)
    )
    question = f"{_BOTH}For which {topic.noun} has a number changed?"
    return Puzzle(question, as_options(labels), before, after)


def _pose(task: str, dice: Dice, right: int) -> Puzzle:
    if task == "entry":
        return _tables(dice, right)
    kinds, (old, new) = as_options(dice.shuffled(KINDS)), dice.sample(COLOURS, 2)
    copies = {kind: dice.between(2, 5) for kind in KINDS}
    sought = Thing(kinds[right], old)
    # The counts of one picture or the other are as drawn, so that neither tells much alone.
    copies[sought.kind] -= task == "repainted" or dice.flip()
    rest = tuple(Thing(kind, dice.pick(COLOURS)) for kind in KINDS for _ in range(copies[kind]))
    if task == "gone":
        question, after = "One object has gone. What is it?", None
    else:
        question, after = "One object has changed colour. What is it?", Thing(sought.kind, new)
    return Puzzle(_BOTH + question, kinds, Crowd(sought, rest), Crowd(after, rest))


FAMILY = Family("pair", ("gone", "repainted", "entry"), _pose, placed=("gone", "repainted"))
