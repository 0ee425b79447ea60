"""Reads a reply as a box, as a statement that the object is absent, or as nothing."""

import json
import re
from collections.abc import Iterator

from msgspec.structs import replace

from snellen.core.box import ABSENT, Box, box_to_text
from snellen.core.convention import Convention, Frame
from snellen.core.item import LETTERS
from snellen.core.result import Reading
from snellen.parsing.boxes.conventions import to_box
from snellen.parsing.boxes.coordinates import Written, no_boxes, written_in
from snellen.parsing.boxes.denial import denial
from snellen.parsing.prose.refusals import declines
from snellen.parsing.prose.regex import regex
from snellen.parsing.prose.reply import Span, prepare

_SECOND_THOUGHT = regex(r"\b(?:final answer|correct(?:ion|ed)|actually|wait)\b|<answer>", re.I)
_DESCRIPTION = regex(
    r"""\bdescription["']?\s*+:\s*+(?:"((?:[^"\\]|\\.|"(?!\s*+(?:[}\]]|,\s*+["'}\]]|\Z)))*+)"""
    r"""|'((?:[^'\\]|\\.|'(?=\w))*+)|([^\n]*+))""",
    re.I | re.S,
)
_CELLS_KEY = regex(r"""\bcells?["']?\s*+[:=]\s*+(\[[^\[\]]*+\]?|[^\n{}]*+)""", re.I)
_CELL = regex(r"\b([A-Z])([0-9]{1,2})\b")
_NOT_PROSE = regex(r"<[^<>]{0,200}>|[(\[][-\d\s.,;%()\[\]]{0,200}[)\]]")


def read_box(reply: str, question: str, frame: Frame, *, cut_off: bool = False) -> Reading:
    """`frame.size` is that of the picture as it was sent."""
    text = prepare(reply).text
    written = chosen_in(text, frame.convention, cut_off=cut_off)
    if written is None:
        return without_box(text, question, "no-box")
    if is_empty(written):
        return Reading(ABSENT, "empty-box", written.span)
    box, mended = placed(written, frame)
    description = _description(reply, text, written.span)
    return Reading(box_to_text(box), "+".join(("box", *mended)), written.span, False, description)


def without_box(text: str, question: str, rule: str) -> Reading:
    """Read a reply that has no coordinates. `rule` is for one that doesn't deny or decline."""
    if span := denial(text, question):
        return Reading(ABSENT, "says-absent", span)
    if declines(text):
        return Reading(None, "declined", refusal=True)
    return Reading(None, rule if text.strip() else "empty")


def chosen_in(text: str, convention: Convention, *, cut_off: bool) -> Written | None:
    """Choose the first keyed box, or else the last one in prose, after any correction."""
    if convention.cells:
        found = [*no_boxes(text), *_cells(text, convention.cells, cut_off)]
    else:
        found = written_in(text, points=convention.points, cut_off=cut_off)
    if not found:
        return None
    last = max(each.span[0] for each in found)
    since = max((each.end() for each in _SECOND_THOUGHT.finditer(text, 0, last)), default=0)
    # The word may be part of a description that stands between a box and a mere mention.
    if (
        not text.lstrip().removeprefix("json").lstrip().startswith(("{", "["))
        or "}" in text[:since]
    ):
        found = [each for each in found if each.span[0] >= since]
    return next((each for each in found if each.keyed), found[-1])


def is_empty(written: Written) -> bool:
    """Whether all numbers are 0 or -1, which is how some models say that there is no object."""
    return set(written.numbers) <= {0.0} or set(written.numbers) == {-1.0}


def placed(written: Written, frame: Frame) -> tuple[Box, list[str]]:
    """Return the box, ordered and clipped to the picture, and the names of the fixes applied."""
    ordered = unclipped(written, frame)
    box = Box(*(min(1.0, max(0.0, value)) for value in ordered.corners))
    fixes = {"reordered": ordered != _as_written(written, frame), "clipped": box != ordered}
    return box, [name for name, applied in fixes.items() if applied]


def unclipped(written: Written, frame: Frame) -> Box:
    """Return the box with its corners in order. It may reach outside the picture."""
    raw = _as_written(written, frame)
    (x1, x2), (y1, y2) = sorted((raw.x1, raw.x2)), sorted((raw.y1, raw.y2))
    return Box(x1, y1, x2, y2)


def _as_written(written: Written, frame: Frame) -> Box:
    convention = frame.convention
    if written.order:
        convention = replace(convention, order=written.order)
    if written.percent:
        convention = replace(convention, scale=100.0, offset=0.0)
    return to_box(written.numbers, convention, frame.size)


def _cells(text: str, cells: int, cut_off: bool) -> Iterator[Written]:
    """The box around the cells that are named: under the key `cells`, or else anywhere."""
    lists = [key.span(1) for key in _CELLS_KEY.finditer(text)]
    for start, end in lists or [(0, len(text))]:
        if cut_off and end == len(text) and not text.endswith("]"):
            continue  # More cells may have followed.
        part = text[start:end].upper() if lists else text
        named = [(LETTERS.index(cell[1]), int(cell[2]) - 1) for cell in _CELL.finditer(part)]
        if inside := [(x, y) for x, y in named if x < cells and 0 <= y < cells]:
            columns, rows = zip(*inside, strict=True)
            corners = min(columns), min(rows), max(columns) + 1, max(rows) + 1
            span = (start, end) if lists else next(_CELL.finditer(text)).span()
            yield Written(tuple(corner / cells for corner in corners), span, keyed=True)


def _description(reply: str, text: str, box: Span) -> str:
    """The value of `description` nearest to the box. Without that key, the reply's prose."""
    # A list of objects has a description for each.
    found = _DESCRIPTION.search(text, text.rfind("{", 0, box[0]) + 1) or _DESCRIPTION.search(text)
    if found and found.lastindex:
        value = reply[slice(*found.span(found.lastindex))].strip()
        try:
            value = json.loads(f'"{value}"', strict=False)
        except ValueError:
            value = value.replace("\\'", "'")
        # JSON allows lone surrogates, which UTF-8 can't encode.
        return value.encode(errors="replace").decode()
    if "{" in text:
        return ""
    prose = " ".join(_NOT_PROSE.sub(" ", text).split())
    return prose if re.search(r"[^\W\d]", prose) else ""
