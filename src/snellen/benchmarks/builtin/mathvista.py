"""MathVista: mathematics in figures, charts and photos."""

from snellen.benchmarks import fields
from snellen.core.item import LETTERS, Case, Item
from snellen.datasets.row import Row


def to_case(row: Row) -> Case:
    """`query` is the whole prompt: a hint on the answer's form, the question, any choices."""
    query = fields.text(row, "query", "question")
    hint, _, rest = query.partition("\nQuestion: ") if "\nQuestion: " in query else ("", "", query)
    metadata = row.value("metadata")
    about = row.with_cells(metadata) if isinstance(metadata, dict) else row
    options, answer = row.texts("choices"), row.text("answer", "")
    places = fields.text(row, "precision") if fields.text(row, "answer_type") == "float" else ""
    item = Item(
        id=fields.row_id(row, "pid"),
        question=rest.partition("\nChoices:\n")[0],
        images=row.images("decoded_image") or fields.images(row),
        options=options,
        slots=fields.slots(hint=hint, decimal_places=places),
        groups=fields.groups(about, "question_type", "task")
        | ({"skill": about.texts("skills")} if about.has("skills") else {}),
    )
    # The answer is an option's text, which may itself be a letter.
    letters = [letter for letter, text in zip(LETTERS, options, strict=False) if text == answer]
    return fields.answered(item, *(letters or [answer]))
