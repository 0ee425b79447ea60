"""Whether the text `nan` is an option, or what pandas wrote for an empty cell."""

from collections.abc import Sequence

from snellen.core.wording import count
from snellen.datasets.answers import meanings
from snellen.datasets.cells import NAN
from snellen.datasets.own.retyped import Answered
from snellen.datasets.row import Table

_MANY = 3


def nan_is_filler(
    table: Table, rows: Sequence[Answered], option_columns: Sequence[str], labels: Sequence[str]
) -> tuple[bool, tuple[str, ...]]:
    """Decide whether a last option `nan` is an empty cell, with a warning if that is unclear.

    `rows` still have that option. `labels` are columns in which `nan` can only be a filler.
    """
    ending = [(where, answers, options) for where, answers, options in rows if NAN in options[-1:]]
    if not ending:
        return False, ()
    if any(options[-2:] == (NAN, NAN) for _, _, options in ending):
        return True, ()
    if any(_picks_last(answers, options) for _, answers, options in ending):
        return False, ()
    if any(row.value(name) == NAN for row in table.readable for name in labels):
        return True, ()
    width = len(option_columns)
    # A list needs no filler, and neither does a table that leaves other cells empty.
    if width == 1 or any(len(each) < width or NAN in each[:-1] for *_, each in rows):
        return False, ()
    filler = _MANY <= len(ending) < len(rows)
    found = f'the last option is "nan" in {count(len(ending), "row")}, first at {ending[0][0]}'
    if filler:
        return True, (f'{found}, and is read as an empty cell. If it is an option, write "NaN".',)
    return False, (f"{found}, and is shown as an option. If it is none, empty the cell.",)


def _picks_last(answers: Sequence[str], options: Sequence[str]) -> bool:
    last = chr(ord("A") + len(options) - 1)
    found = (meanings(answer, options) for answer in answers)
    return any(last in (each.get("letter"), each.get("text")) for each in found)
