"""What a result file holds, in one form for every format."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from snellen.core.call import Reply
from snellen.core.item import Case
from snellen.core.protocol import Protocol, Rubric
from snellen.core.wording import count
from snellen.datasets.row import BadRow, Row, Table

_MOST_NAMED = 5


class Grade(Struct, frozen=True):
    """What the other tool's judge said of a reply.

    To bring grades along, a reader fills `Record.grades`, and `Recorded.judge` if the file names
    the judge. Where the benchmark's protocol has a rubric, which gives their scale and how they
    count, they become the run's verdicts, of a judge that is named for the file. Re-scoring keeps
    them until a `--judge` is named. An item that needs a grade and has none is `pending`.
    """

    value: float | str | None
    """On the rubric's scale, such as 0 to 3 or an option's letter. None where the judge failed."""
    text: str = ""
    """The judge's words, if they are recorded."""


class Record(Struct, frozen=True, kw_only=True):
    row: Row
    """What the file says of the item, in the benchmark's own columns or in VLMEvalKit's."""
    id: str = ""
    """As the file has it. Empty where the file gives only a position."""
    position: int
    """Of the item among the rows of the data, from 0, if the file is in their order."""
    outcomes: tuple[Reply | str, ...] = ()
    """A reply, or the error of a failed call, for each repeat. Empty where none is recorded."""
    options: tuple[str, ...] = ()
    """In the prompt's order, where the row may have another."""
    case: Case | None = None
    """Given by a file that holds whole items."""
    grades: tuple[Grade, ...] = ()
    """Of the first outcome: one for each time that it was judged."""
    score: float | None = None
    """As an export of Snellen's states it."""


class Recorded(Struct, frozen=True, kw_only=True):
    source: str
    format: str
    records: tuple[Record, ...]
    model: str = ""
    benchmark: str = ""
    judge: str = ""
    """The model that gave the grades."""
    rubric: Rubric | None = None
    """Their scale and use, where the file states those in place of the benchmark."""
    settings: dict[str, Any] = {}
    """The fields of the protocol that the file states."""
    run: str = ""
    """The id of the run that Snellen exported."""
    scoring: Protocol | None = None
    """How that run was scored, where the export states it."""
    data_near: dict[str, Path] = {}
    """By benchmark: its data, where the file lies in a copy of the authors' repository."""
    limited: bool = False
    """The run was told to ask only some of the items, so the others aren't missing."""
    warnings: tuple[str, ...] = ()


def read_records(
    table: Table, to_record: Callable[[Row], Record]
) -> tuple[tuple[Record, ...], tuple[str, ...]]:
    """The table's records, and warnings about the rows that gave none."""
    records, faults = [], []
    for row in table.rows:
        try:
            records.append(to_record(row))
        except BadRow as error:
            faults.append(f"{row.where}: {error}")
    unread = named(faults, "row", "left out as unreadable", "; ")
    return tuple(records), (*table.warnings, *unread)


def row_like(row: Row, cells: dict[str, Any]) -> Row:
    """Other cells at the same place in the file."""
    return Row(cells, row.where, row.position, row.origin)


def base_id(id_: str) -> str:
    """Without the `#2` that tells rows of one id apart."""
    return re.sub(r"(?<=.)#[0-9]+\Z", "", id_) if "#" in id_ else id_


def named(names: Sequence[str], noun: str, fate: str, separator: str = ", ") -> tuple[str, ...]:
    """A warning that counts them and names the first few, or none if there are none."""
    if not names:
        return ()
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else ""
    return (
        f"{count(len(names), noun, plural)} {fate}: {separator.join(names[:_MOST_NAMED])}{more}",
    )
