"""A crowded park in which to find one thing, or to find that it isn't there."""

from snellen.benchmarks.builtin.eyechart.park import Crowd
from snellen.benchmarks.builtin.eyechart.puzzle import Family, Puzzle, as_options
from snellen.benchmarks.builtin.eyechart.seeded import SeededRandom
from snellen.benchmarks.builtin.eyechart.things import COLOURS, KINDS, Thing, assorted

_ALIKE, _OTHERS = 24, 90


def _make_puzzle(task: str, rng: SeededRandom, right: int) -> Puzzle:
    kinds, colours = as_options(rng.shuffled(KINDS)), as_options(rng.shuffled(COLOURS))
    if task == "absent":
        present = [Thing(kind, rng.pick(COLOURS)) for kind in kinds]
        del present[right]
        rest = assorted(rng, _ALIKE + _OTHERS, but=lambda thing: thing.kind in kinds)
        crowd = Crowd(None, (*present, *rest[:_ALIKE]), rest[_ALIKE:])
        return Puzzle("Which of these is nowhere in the picture?", kinds, crowd, needs_options=True)
    if task == "colour":
        question, options = f"What colour is the only {kinds[0]} in the picture?", colours
        sought = Thing(kinds[0], colours[right])
        rest = assorted(rng, _ALIKE + _OTHERS, but=lambda thing: thing.kind == sought.kind)
    else:
        question, options = f"What is the only {colours[0]} object in the picture?", kinds
        sought = Thing(kinds[right], colours[0])
        rest = assorted(rng, _ALIKE + _OTHERS, but=lambda thing: thing.colour == sought.colour)
    return Puzzle(question, options, Crowd(sought, rest[:_ALIKE], rest[_ALIKE:]))


def target_and_crowd(rng: SeededRandom, present: bool) -> tuple[Thing, Crowd]:
    """Return the thing to find, and a crowd in which others share its kind or its colour."""
    sought = Thing(rng.pick(KINDS), rng.pick(COLOURS))
    same_kind = assorted(rng, 2, but=lambda t: t == sought or t.kind != sought.kind)
    same_colour = assorted(rng, 2, but=lambda t: t == sought or t.colour != sought.colour)
    others = assorted(rng, _OTHERS, but=lambda thing: thing == sought)
    return sought, Crowd(sought if present else None, same_kind + same_colour, others)


FAMILY = Family("search", ("kind", "colour", "absent"), _make_puzzle, placed=("kind", "colour"))
