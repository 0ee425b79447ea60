"""A picture's class, tags, fields or transcript, to and from the answer of a data file's row."""

from collections.abc import Sequence
from typing import Any

import msgspec

from snellen.core.item import IMAGE_MARKER, LETTERS
from snellen.datasets.answers import gold_letter, meanings
from snellen.datasets.cells import NAN, as_text
from snellen.datasets.row import BadRow, column_key

Cells = dict[str, Any]
Pairs = Sequence[tuple[str, str]]


def clean(text: str) -> str:
    return as_text(text).strip()


def to_answer(kind: str, answers: Sequence[str], fields: Pairs) -> Any:
    """A field without a value is null: the picture doesn't show it."""
    if kind == "fields":
        return {clean(name): clean(value) or None for name, value in fields if clean(name)}
    texts = list(filter(None, map(clean, answers)))
    return _distinct(texts) if kind == "set" else "\n".join(texts)


def missing_in_label(kind: str, answers: Sequence[str], fields: Pairs, no_tags: bool) -> str:
    answer = to_answer(kind, answers, fields)
    if kind == "fields":
        names = [column_key(name) for name, value in fields if clean(name) or clean(value)]
        if "" in names or len(set(names)) < len(names):
            return "Give each field a name of its own."
        return "" if any(answer.values()) else "Fill in a field."
    if kind == "set":
        if any(map(IMAGE_MARKER.search, answer)):
            return "Take the image marker out of the tag."
        if NAN in answer:
            return 'The tag "nan" reads as an empty cell. Write "NaN".'
        return "" if answer or no_tags else 'Write a tag, or tick "No tag fits".'
    return "" if answer else f"Write the {'class' if kind == 'class' else 'text'}."


def from_answer(kind: str, row: Cells) -> Cells:
    """Return an annotation's fields. Raises `BadRow` or `ValidationError` if they don't fit."""
    answer = row["answer"]
    if kind == "set":
        tags = msgspec.convert(answer, list[str])
        if any("," in tag for tag in tags):
            raise BadRow("the page separates tags by commas")
        return {"answers": tags, "no_tags": not tags}
    if row.get("options"):
        raise BadRow("its answer may be an option's letter")
    if kind == "fields":
        values = msgspec.convert(answer, dict[str, str | None])
        return {"fields": [(name, value or "") for name, value in values.items()]}
    return {"answers": [answer]}


def with_tag_list(rows: Sequence[Cells]) -> list[Cells]:
    """Give each row all of the file's tags as options, so that a model needn't guess the words."""
    tags = sorted(_distinct([tag for row in rows for tag in row["answer"]]), key=str.casefold)
    if len(tags) < 2:
        return list(rows)
    written = {
        tag.casefold(): _naming(tag, tags) if len(tags) <= len(LETTERS) else tag for tag in tags
    }
    return [
        row | {"answer": [written[tag.casefold()] for tag in row["answer"]], "options": tags}
        for row in rows
    ]


def without_tag_list(row: Cells) -> Cells:
    """Undo `with_tag_list`. A row of another form is returned as it is."""
    try:
        options = msgspec.convert(row["options"], list[str])
        tags = msgspec.convert(row["answer"], list[str])
        if len(options) <= len(LETTERS):
            tags = [options[LETTERS.index(gold_letter(tag, options))] for tag in tags]
    except (BadRow, msgspec.ValidationError, KeyError):
        return row
    return {name: value for name, value in row.items() if name != "options"} | {"answer": tags}


def clear_answer(ways: Sequence[str], letter: str, options: Sequence[str]) -> str:
    """Return the first way to write an option that can mean no other."""
    clear = (way for way in ways if set(meanings(way, options).values()) == {letter})
    return next(clear, ways[0])


def _naming(tag: str, tags: Sequence[str]) -> str:
    letter = LETTERS[tags.index(tag)]
    return clear_answer((tag, f"({letter})", f"Option {letter}"), letter, tags)


def _distinct(tags: Sequence[str]) -> list[str]:
    first: dict[str, str] = {}
    for tag in tags:
        first.setdefault(tag.casefold(), tag)
    return list(first.values())
