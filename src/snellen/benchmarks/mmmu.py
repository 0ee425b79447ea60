"""MMMU: college exam questions in 30 subjects; and MMMU-Pro, a harder set with ten options."""

from msgspec.structs import replace

from snellen.benchmarks import fields
from snellen.benchmarks.benchmark import LMMS_EVAL, STANDARD, VLMEVALKIT, Benchmark, Wanted, prompt
from snellen.benchmarks.published import Published
from snellen.core.item import Case, Item
from snellen.datasets.cells import parse_list
from snellen.datasets.row import Row
from snellen.datasets.sources.hub import Hub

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
_COLUMNS = ("id", "question", "options|A", "image_1|image|image_path")


def _subject(row: Row) -> str:
    """`Art_Theory`, of the id `validation_Art_Theory_3`."""
    return fields.text(row, "id").partition("_")[2].rpartition("_")[0]


def _in_official_order(rows: list[Row], wanted: Wanted) -> list[Row]:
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


MMMU = Benchmark(
    name="mmmu",
    title="College exam questions in 30 subjects",
    citation="Yue et al., arXiv:2311.16502",
    load=Published(
        hub=Hub(("MMMU/MMMU",), tuple(sorted(_DISCIPLINE_OF))),
        columns=_COLUMNS,
        unanswered=("test",),
        example_split="dev",
        to_case=to_case,
        arrange=_in_official_order,
    ),
    splits=("validation", "dev", "test"),
    example_split="dev",
    protocols={
        "standard": replace(STANDARD, prompt=prompt("mmmu"), scorer="two-places"),
        "official": replace(
            STANDARD,
            prompt=replace(prompt("mmmu"), images="only-first"),
            max_tokens=128,
            parser="mmmu",
            scorer="mmmu",
            guess="sequence",
            guess_seed=42,
        ),
        "lmms-eval": replace(
            LMMS_EVAL,
            prompt=prompt("mmmu-lmms-eval"),
            max_tokens=128,
            parser="lmms-eval-mmmu",
            scorer="mmmu",
            guess="per-item",
        ),
        "vlmevalkit": replace(
            VLMEVALKIT, prompt=prompt("mmmu-vlmevalkit"), scorer="mmmu-vlmevalkit"
        ),
    },
)

_PRO_OFFICIAL = replace(
    STANDARD,
    prompt=replace(prompt("mmmu-pro"), images="first"),
    parser="mmmu-pro",
    guess="per-item",
)

MMMU_PRO = Benchmark(
    name="mmmu-pro",
    title="Harder MMMU questions with up to ten options",
    citation="Yue et al., arXiv:2409.02813",
    load=Published(
        hub=Hub(("MMMU/MMMU_Pro",)),
        columns=_COLUMNS,
        places={f"{n}-options": (f"standard ({n} options)", "test") for n in (10, 4)},
        to_case=to_case,
    ),
    splits=("10-options", "4-options"),
    protocols={
        "standard": replace(STANDARD, prompt=prompt("mmmu-pro")),
        "official": _PRO_OFFICIAL,
        "official-cot": replace(_PRO_OFFICIAL, prompt=prompt("mmmu-pro-cot")),
        "lmms-eval": replace(
            LMMS_EVAL,
            prompt=prompt("mmmu-pro-lmms-eval"),
            parser="lmms-eval-mmmu",
            guess="per-item",
        ),
    },
)
