"""TextVQA: reading text in photos, with ten people's answers to each question."""

from snellen.benchmarks import fields
from snellen.core.item import Case, Item
from snellen.datasets.row import Row


def to_case(row: Row) -> Case:
    question = fields.text(row, "question")
    answers = row.texts("answers") or row.texts("answer")
    item = Item(
        id=fields.row_id(row, "question_id"),
        question=question,
        images=fields.images(row),
        slots=fields.slots(
            capitalised=question.capitalize(), ocr_tokens=", ".join(row.texts("ocr_tokens"))
        ),
    )
    # The commonest comes first, since that one is shown and serves as an example's answer.
    gold = sorted(answers, key=answers.count, reverse=True) if any(answers) else []
    return Case(item=item, kind="text", gold=tuple(gold))
