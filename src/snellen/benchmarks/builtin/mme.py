"""MME: two yes/no questions about each image, in 14 categories of 200 points."""

import re
from collections.abc import Sequence
from pathlib import PureWindowsPath

from snellen.benchmarks import fields
from snellen.core.errors import InputError
from snellen.core.hashing import digest
from snellen.core.item import Case, Item
from snellen.datasets.row import Row

_COGNITION = "commonsense_reasoning numerical_calculation text_translation code_reasoning"


def to_case(row: Row) -> Case:
    category = row.text("category")
    # Copies differ in the picture's folder and suffix, and in the order of its two questions.
    picture = PureWindowsPath(fields.text(row, "question_id") or row.text("image_path")).stem
    question = row.text("question").strip().removesuffix(" Please answer yes or no.")
    item = Item(
        id=f"{category}/{picture}/{digest(re.sub(r'[ ?？]', '', question))[:6]}",
        question=question,
        images=fields.images(row),
        groups={
            "area": ("cognition" if category in _COGNITION.split() else "perception",),
            "category": (category,),
        },
        unit=f"{category}/{picture}",
    )
    return fields.answered(item, fields.text(row, "answer"))


def category_files(answers: Sequence[tuple[Case, str]]) -> dict[str, str]:
    """Write the submission: `CATEGORY.txt`, with image, question, answer and reply between tabs."""
    files: dict[str, str] = {}
    for case, reply in sorted(answers, key=lambda answer: answer[0].item.unit or ""):
        item = case.item
        category, _, picture = (item.unit or "").partition("/")
        if not category.isidentifier():
            raise InputError(f'item {item.id}: "{category}" is no category of MME')
        named = PureWindowsPath(item.images[0].name if item.images else "")
        cells = (
            named.name if named.stem == picture else f"{picture}.jpg",
            f"{item.question} Please answer yes or no.",
            "".join(case.gold).capitalize(),
            reply,
        )
        line = "\t".join(" ".join(cell.replace("\t", " ").splitlines()) for cell in cells)
        files[f"{category}.txt"] = files.get(f"{category}.txt", "") + line + "\n"
    return files
