"""Label Studio's exports (JSON, JSON-MIN and CSV) as plain rows. Predictions are never read."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from snellen.core.wording import count
from snellen.datasets.cells import BadRow, as_text
from snellen.datasets.images import is_file
from snellen.datasets.own.media_columns import PICTURE, kind_of_file
from snellen.datasets.own.nested import leaves
from snellen.datasets.row import Row, Table, column_key

Cells = dict[str, Any]

_SERVED = re.compile(r"(?:https?://[^/]+)?/data/(?:(upload/.+)|local-files/?\?d=(.+))")
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")
_BOOKKEEPING = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_LABEL_TYPES = ("choices", "taxonomy")
_VALUE_KEYS = {
    "textarea": "text",
    **{n: n for n in (*_LABEL_TYPES, "number", "rating", "datetime")},
}
"""The key of a region's value, by the type of its control."""


class _Region(Struct):
    type: str = ""
    from_name: str = ""
    to_name: str = ""
    value: Cells = {}


class _Annotation(Struct):
    result: list[_Region] = []
    was_cancelled: bool = False
    ground_truth: bool = False
    updated_at: str | None = None


def from_label_studio(table: Table) -> Table:
    """Return any other table unchanged."""
    rows = table.readable
    listed = table.column("annotations", "completions")
    if table.column("question") and not table.column("lead_time"):
        return table
    if listed and rows and all(isinstance(row.value("data"), dict) for row in rows):
        return _from_tasks(table, listed)
    if table.column("annotation_id") and table.column("lead_time"):
        return _rebuilt(table, [_flat_row(row) if not row.fault else row for row in table.rows])
    return table


def _from_tasks(table: Table, column: str) -> Table:
    rows: list[Row] = []
    notes: Counter[str] = Counter()
    controls: set[str] = set()
    for task in table.readable:
        with suppress(BadRow):
            controls |= {region.from_name for region in _chosen(task.value(column), Counter())}
    for task in table.rows:
        try:
            found = list(_rows_of(task, _chosen(task.value(column), notes), controls, notes))
        except BadRow as error:
            rows.append(Row({}, task.where, origin=task.origin, fault=str(error)))
            continue
        for name, cells in found:
            id_ = "/".join(filter(None, (task.text("id", str(task.position)), name)))
            where = f"{task.where}, {name}" if name else task.where
            rows.append(Row(_with_pictures(cells, task) | {"id": id_}, where, origin=task.origin))
    warnings = (f"in {count(times, 'task')}, {what}" for what, times in notes.items())
    return _rebuilt(replace(table, warnings=(*table.warnings, *warnings)), rows)


def _rebuilt(table: Table, rows: list[Row]) -> Table:
    numbered = (Row(r.cells, r.where, at, r.origin, r.fault) for at, r in enumerate(rows, 1))
    columns = dict.fromkeys(name for row in rows for name in row.cells)
    return replace(table, columns=tuple(columns), rows=tuple(numbered))


def _chosen(cell: Any, notes: Counter[str]) -> list[_Region]:
    """Return the regions of the annotation that is marked as ground truth, or else the newest."""
    try:
        annotations = msgspec.convert(cell or [], list[_Annotation], strict=False)
    except msgspec.ValidationError as error:
        raise BadRow(f"its annotations aren't in Label Studio's form: {error}") from None
    done = [each for each in annotations if each.result and not each.was_cancelled]
    done = [each for each in done if each.ground_truth] or done
    if not done:
        notes["nothing is labelled, so it is left out"] += 1
        return []
    if any(each.result != done[0].result for each in done):
        notes["the annotations differ and none is the ground truth, so the newest counts"] += 1
    return max(reversed(done), key=lambda each: each.updated_at or "").result


def _rows_of(
    task: Row, regions: list[_Region], controls: set[str], notes: Counter[str]
) -> Iterator[tuple[str, Cells]]:
    """Yield each item of a task, with the name that tells it from the others."""
    data = task.value("data")
    # Labels on a span of the question, as in the template for VQA, are no answers.
    regions = [region for region in regions if "start" not in region.value] or regions
    if not regions:
        return
    if any("x" in region.value for region in regions):
        yield from _boxes(data, regions, notes)
        return
    if unknown := sorted({region.type for region in regions} - _VALUE_KEYS.keys()):
        raise BadRow(f"its labels are of the type {unknown[0]}, which can't be read")
    values = {region.from_name: _value(region) for region in regions}
    asked = {r.to_name: r.from_name for r in regions if _is_text(data.get(r.to_name))}
    if len(asked) == len(values) and "question" not in map(column_key, data):
        rest = {name: cell for name, cell in data.items() if kind_of_file(as_text(cell))}
        for name, control in asked.items():  # Each control answers a question of its own.
            yield name, rest | {"question": data[name], "answer": values[control]}
    elif {"answer", "answers"} & set(map(column_key, values)):
        yield "", data | values
    else:
        typed = {name: values.pop(name) for name in list(values) if column_key(name) == "question"}
        if len(controls) - len(typed) > 1:  # Several controls give an object of fields.
            yield "", data | typed | {"answer": values or None}
        else:
            value = next(iter(values.values()), None)
            yield "", _answered(data | typed, value, regions[0].type in _LABEL_TYPES)


def _answered(data: Cells, value: Any, is_label: bool) -> Cells:
    asked = "question" in map(column_key, data)
    return data | {"label" if is_label and not asked else "answer": value}


def _value(region: _Region) -> Any:
    value = region.value.get(_VALUE_KEYS[region.type])
    if not isinstance(value, list):
        return value
    # A taxonomy's label is a path from the root.
    value = [each[-1] if isinstance(each, list) and each else each for each in value]
    return value[0] if len(value) == 1 else value


def _is_text(cell: Any) -> bool:
    return isinstance(cell, str) and not (kind_of_file(cell) or cell.startswith(("/", "http")))


def _boxes(data: Cells, regions: list[_Region], notes: Counter[str]) -> Iterator[tuple[str, Cells]]:
    """As in a COCO file, a label is asked for where the picture has exactly one of it."""
    labelled = [
        (as_text(name), region.value)
        for region in regions
        for name in region.value.get("rectanglelabels") or region.value.get("labels") or ()
    ]
    if not labelled:
        raise BadRow(f"its regions are of the type {regions[0].type}, not labelled rectangles")
    times = Counter(name for name, _ in labelled)
    if max(times.values()) > 1:
        notes["a label is left out, since the picture has several of it"] += 1
    for name, value in labelled:
        sides = [value.get(key) for key in ("x", "y", "width", "height")]
        percents = [side for side in sides if isinstance(side, int | float)]
        if len(percents) < 4 or value.get("rotation"):
            raise BadRow(f'the region "{name}" is not an upright rectangle')
        x, y, width, height = (percent / 100 for percent in percents)
        box = [min(1.0, max(0.0, edge)) for edge in (x, y, x + width, y + height)]
        if times[name] == 1:
            yield name, data | {"object": name, "box": box, "category": name}


def _flat_row(row: Row) -> Row:
    """JSON-MIN and CSV have the data and the controls side by side."""
    cells = {name: cell for name, cell in row.cells.items() if name not in _BOOKKEEPING}
    cells = _with_pictures(cells, row)
    controls = [name for name in cells if column_key(name) not in ("id", "image", "question")]
    if len(controls) == 1:
        name = controls[0]
        (path, value), *more = leaves(name, cells.pop(name))
        if more:
            fault = f'"{name}" holds regions. Export the project as JSON.'
            return Row({}, row.where, origin=row.origin, fault=fault)
        is_label = path.endswith(".choices") or column_key(name) in ("choice", "label", "class")
        cells = _answered(cells, value, is_label)
    return Row(cells, row.where, origin=row.origin)


def _with_pictures(cells: Cells, row: Row) -> Cells:
    """Gather the pictures under `image`, whatever the project calls them."""
    names = [n for n, c in cells.items() if isinstance(c, str) and kind_of_file(c) == PICTURE]
    others = {name: cell for name, cell in cells.items() if name not in names}
    pictures = [_local_path(cells[name], row.origin.parent) for name in names]
    return others | ({"image": pictures} if pictures else {})


def _local_path(address: str, folder: Path) -> str:
    """Find the file behind an address of Label Studio's server, with or without its folders."""
    served = _SERVED.fullmatch(address)
    if not served:
        return address
    parts = [part for part in unquote(served[1] or served[2]).split("/") if part]
    tails = ["/".join(parts[at:]) for at in range(len(parts))]
    if served[1]:  # An upload gets eight hexadecimal digits before its name.
        tails.append(_UPLOAD_PREFIX.sub("", tails[-1]))
    places = (f"{base}{tail}" for tail in tails for base in ("", "images/", "media/"))
    return next((place for place in places if is_file(folder / place)), "/".join(parts))
