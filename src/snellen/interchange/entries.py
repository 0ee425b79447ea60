"""A file's records become cases, under the ids that a run of the benchmark gives them."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from snellen.benchmarks import fields
from snellen.benchmarks.benchmark import Benchmark, Wanted
from snellen.core.item import LETTERS, Case, Item
from snellen.datasets.formats.vlmevalkit import rotation_units
from snellen.datasets.own.table import find_columns
from snellen.datasets.row import Row, Table
from snellen.interchange.recorded import Record, named

_PICTURE_COLUMNS = ("image_path", "img_path", "image_id", "data_id", "input_media")
_STAND_INS = tuple(f"(option {letter})" for letter in LETTERS)


class Entry(Struct, frozen=True):
    case: Case
    record: Record


class Entries(Struct, frozen=True):
    entries: tuple[Entry, ...]
    unmade: tuple[Entry, ...] = ()
    """Rows too bare for the benchmark to make its item of, which other data may yet supply."""
    faults: tuple[str, ...] = ()
    """Warnings about the items as this file has them."""
    warnings: tuple[str, ...] = ()


def has_options(item: Item) -> bool:
    """Whether their texts are known. A file of letters has stand-ins."""
    return bool(item.options) and item.options[0] != _STAND_INS[0]


def entries_of(records: Sequence[Record], benchmark: Benchmark, wanted: Wanted) -> Entries:
    if all(record.case for record in records):
        return Entries(tuple(Entry(record.case, record) for record in records if record.case))
    stand_ins = _stand_ins(records)
    # A case names its row only by `where`, so the record's number goes there for a while.
    rows = [
        Row(_cells(record, stand_ins[at]), str(at), record.position + 1)
        for at, record in enumerate(records)
    ]
    table = Table("", tuple({name: None for row in rows for name in row.cells}), tuple(rows))
    dataset = benchmark.cases_of(table, wanted)
    if dataset is None:
        cases, problems = _plain_cases(table, records, grouped=True), []
    else:
        cases, problems = list(dataset.cases), list(dataset.problems)

    def entry(case: Case) -> Entry:
        record = records[at := int(case.where)]
        case = _as_offered(case, record, stand_ins[at])
        return Entry(replace(case, where=record.row.where), record)

    fatal = {problem.where for problem in problems if problem.fatal}
    too_bare = replace(table, rows=tuple(row for row in rows if row.where in fatal))
    settled = fatal | {case.where for case in cases}
    outside = [_name(record) for at, record in enumerate(records) if str(at) not in settled]
    faults = {
        fate: [
            f"{records[int(problem.where)].row.where}: {problem.what}"
            for problem in problems
            # Duplicates have a warning of their own.
            if problem.fatal == is_fatal and not problem.what.startswith("the id ")
        ]
        for is_fatal, fate in ((True, "left out as no item"), (False, "doubtful but kept"))
    }
    return Entries(
        entries=_clustered([entry(case) for case in cases]),
        unmade=tuple(map(entry, _plain_cases(too_bare, records, grouped=False))),
        faults=tuple(w for fate, found in faults.items() for w in named(found, "row", fate, "; ")),
        warnings=named(outside, "row", f"left out as of another split or part of {benchmark.name}"),
    )


def _name(record: Record) -> str:
    return record.id or record.row.where


def _stand_ins(records: Sequence[Record]) -> list[tuple[str, ...]]:
    """For each record that is a choice: as many options as the file's answers call for."""
    answers = [fields.text(record.row, "answer").strip("()") for record in records]
    letters = set(answers) & set(LETTERS)
    all_letters = bool(letters) and set(answers) <= {*letters, ""}
    offered = _STAND_INS[: max(4, LETTERS.index(max(letters, default="A")) + 1)]
    forms = (fields.text(record.row, "question_type") for record in records)
    return [offered if all_letters or form == "multiple-choice" else () for form in forms]


def _cells(record: Record, stand_ins: tuple[str, ...]) -> dict[str, object]:
    row = record.row
    if any(map(row.has, ("question", "options", "choices", "A"))):
        return row.cells
    return row.cells | dict(zip(LETTERS, stand_ins, strict=False))


def _as_offered(case: Case, record: Record, stand_ins: tuple[str, ...]) -> Case:
    """A letter means the option that the model saw there, whatever order the benchmark has."""
    offered, options = record.options or record.row.letter_options(), case.item.options
    reordered = offered != options and sorted(offered) == sorted(options)
    if not (offered or stand_ins or options) or (any(options) and not reordered):
        return case
    item = replace(case.item, options=offered or stand_ins)
    return replace(fields.answered(item, fields.text(record.row, "answer")), where=case.where)


def _plain_cases(table: Table, records: Sequence[Record], *, grouped: bool) -> list[Case]:
    """For a benchmark that has no columns of its own."""
    units = rotation_units(table)
    groups = set(find_columns(table).groups if grouped else ()) - {"gt_answer", "question_id"}
    cases = []
    for row in table.rows:
        listed = row.text("answer", "").startswith(("['", '["'))
        item = Item(
            id=records[int(row.where)].id or str(row.position),
            question=fields.text(row, "question"),
            options=row.texts("options") or fields.options(row, "choices"),
            slots=fields.slots(hint=fields.text(row, "hint")),
            groups=fields.groups(row, *sorted(groups - {*LETTERS})),
            cluster=fields.text(row, "cluster") or None,
            unit=units.get(row.position),
        )
        answers = row.texts("answers") or (row.texts("answer") if listed else ())
        case = fields.answered(item, *answers or [fields.text(row, "answer")])
        cases.append(replace(case, where=row.where))
    return cases


def _clustered(entries: Sequence[Entry]) -> tuple[Entry, ...]:
    """Items that name one picture are related. A path differs by machine, so an id names them."""
    pictures = [fields.text(entry.record.row, *_PICTURE_COLUMNS) for entry in entries]
    sizes = Counter(pictures)
    names: dict[str, str] = {}
    for picture, entry in zip(pictures, entries, strict=True):
        names[picture] = min(entry.case.item.id, names.get(picture, entry.case.item.id))

    def related(entry: Entry, picture: str) -> Entry:
        item = entry.case.item
        if item.cluster or item.unit or not picture or sizes[picture] == 1:
            return entry
        item = replace(item, cluster=f"picture of {names[picture]}")
        return replace(entry, case=replace(entry.case, item=item))

    return tuple(map(related, entries, pictures))
