"""BLINK's outputs: a folder with a JSON file for each task, which lists each split's replies."""

from pathlib import Path

import msgspec

from snellen.core.call import Reply
from snellen.core.errors import InputError
from snellen.datasets.formats.text import open_file, read_text
from snellen.datasets.row import Row, Table
from snellen.interchange.recorded import Record, Recorded, record_of, to_recorded

_HEAD_BYTES = 1000


def read_outputs(path: Path) -> Recorded | None:
    """Read a model's folder, or one task's file."""
    files = [f for f in (sorted(path.glob("*.json")) if path.is_dir() else [path]) if _is_task(f)]
    if not files:
        return None
    listed = [(file, cells) for file in files for cells in _replies(file)]
    rows = (
        Row(cells, f"{file.name}, {cells.get('idx')}", position, file)
        for position, (file, cells) in enumerate(listed, 1)
    )
    model = files[0].resolve().parent.name
    return to_recorded(Table(str(path), (), tuple(rows)), "BLINK", _to_record, model)


def _is_task(file: Path) -> bool:
    if file.suffix != ".json" or not file.is_file():
        return False
    with open_file(file) as opened:
        head = opened.read(_HEAD_BYTES)
    return all(key in head for key in (b'"val"', b'"idx"', b'"full_prediction"'))


def _replies(file: Path) -> list[dict[str, object]]:
    try:
        splits = msgspec.json.decode(read_text(file), type=dict[str, list[dict[str, object]]])
    except msgspec.DecodeError as error:
        raise InputError(f"{file}: it is not one of BLINK's output files ({error})") from None
    return [cells | {"split": split} for split, listed in splits.items() for cells in listed]


def _to_record(row: Row) -> Record:
    id_, answer = row.text("idx").strip(), row.text("answer", "")
    cells = {"id": id_, "split": row.text("split"), "answer": "" if answer == "hidden" else answer}
    if row.value("full_prediction") is None:
        return record_of(row, cells, id_, "the file records no reply")
    return record_of(row, cells, id_, Reply(text=row.text("full_prediction", "")))
