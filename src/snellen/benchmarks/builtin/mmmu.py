"""MMMU: college exam questions in 30 subjects; and MMMU-Pro, a harder set with ten options."""

from snellen.benchmarks import fields
from snellen.benchmarks.benchmark import Wanted
from snellen.core.item import Case, Item
from snellen.datasets.cells import parse_list
from snellen.datasets.row import Row

_DISCIPLINES = {
    "Art and Design": "Art Art_Theory Design Music",
    "Business": "Accounting Economics Finance Manage Marketing",
    "Science": "Biology Chemistry Geography Math Physics",
    "Health and Medicine": (
        "Basic_Medical_Science Clinical_Medicine Diagnostics_and_Laboratory_Medicine Pharmacy "
        "Public_Health"
    ),
    "Humanities and Social Science": "History Literature Sociology Psychology",
    "Tech and Engineering": (
        "Agriculture Architecture_and_Engineering Computer_Science Electronics Energy_and_Power "
        "Materials Mechanical_Engineering"
    ),
}
_DISCIPLINE_OF = {each: name for name, listed in _DISCIPLINES.items() for each in listed.split()}


def _subject(row: Row) -> str:
    """Return `Art_Theory` for the id `validation_Art_Theory_3`."""
    return fields.text(row, "id").partition("_")[2].rpartition("_")[0]


def in_official_order(rows: list[Row], wanted: Wanted) -> list[Row]:
    """The official script draws its guesses from one generator, subject after subject."""
    return sorted(rows, key=_subject)


def to_case(row: Row) -> Case:
    subject, options = _subject(row), fields.options(row, "options")
    if len(options) == 1:  # One row of MMMU-Pro has its list inside another.
        options = tuple(parse_list(options[0][1:-1]) or parse_list(options[0]) or options)
    item = Item(
        id=fields.row_id(row),
        question=fields.text(row, "question"),
        images=row.images(*(f"image_{number}" for number in range(1, 8))) or fields.images(row),
        options=options,
        groups=fields.groups(
            row,
            discipline=_DISCIPLINE_OF.get(subject, ""),
            subject=subject,
            form="multiple-choice" if options else "open",
            difficulty=fields.text(row, "topic_difficulty"),
        ),
    )
    # A few open answers are lists of alternatives, but [0, 1] is an interval.
    written = row.text("answer", "")
    listed = written.startswith(("['", '["'))
    return fields.answered(item, *(row.texts("answer") if listed else [written]))
