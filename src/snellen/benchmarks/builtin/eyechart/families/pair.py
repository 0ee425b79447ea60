"""Two pictures that differ in one detail."""

from snellen.benchmarks.builtin.eyechart.families.table import DrawnTable
from snellen.benchmarks.builtin.eyechart.park import Crowd
from snellen.benchmarks.builtin.eyechart.puzzle import Family, Puzzle, as_options
from snellen.benchmarks.builtin.eyechart.seeded import SeededRandom
from snellen.benchmarks.builtin.eyechart.things import COLOURS, KINDS, Thing
from snellen.benchmarks.builtin.eyechart.words import WORDS

_BOTH = "Before: <image 1>\nAfter: <image 2>\n"


def _tables(rng: SeededRandom, right: int) -> Puzzle:
    topic = rng.pick(WORDS.topics)
    labels, headings = rng.sample(topic.labels, 5), rng.sample(topic.columns, 3)
    new, *numbers = map(str, rng.spaced(16, 10, 99, gap=1))
    rows = {label: (label, *numbers[index::5]) for index, label in enumerate(labels)}
    order, column, row = rng.shuffled(labels), rng.between(1, 3), rows[labels[right]]
    changed = rows | {labels[right]: (*row[:column], new, *row[column + 1 :])}
    before, after = (
        DrawnTable(
            f"Results by {topic.noun}",
            ((topic.noun.title(), *headings), *map(by.__getitem__, order)),
        )
        for by in (rows, changed)
    )
    question = f"{_BOTH}For which {topic.noun} has a number changed?"
    return Puzzle(question, as_options(labels), before, after)


def _make_puzzle(task: str, rng: SeededRandom, right: int) -> Puzzle:
    if task == "entry":
        return _tables(rng, right)
    kinds, (old, new) = as_options(rng.shuffled(KINDS)), rng.sample(COLOURS, 2)
    copies = {kind: rng.between(2, 5) for kind in KINDS}
    sought = Thing(kinds[right], old)
    # The counts of one picture or the other are as drawn, so that neither tells much alone.
    copies[sought.kind] -= task == "repainted" or rng.flip()
    rest = tuple(Thing(kind, rng.pick(COLOURS)) for kind in KINDS for _ in range(copies[kind]))
    if task == "gone":
        question, after = "One object has gone. What is it?", None
    else:
        question, after = "One object has changed colour. What is it?", Thing(sought.kind, new)
    return Puzzle(_BOTH + question, kinds, Crowd(sought, rest), Crowd(after, rest))


FAMILY = Family("pair", ("gone", "repainted", "entry"), _make_puzzle, placed=("gone", "repainted"))
