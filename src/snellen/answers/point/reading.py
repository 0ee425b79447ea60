"""Reads a reply as a point, in the order and scale of the model's box convention."""

import re

from msgspec.structs import replace

from snellen.answers.point.targets import Place, numbers_to_text
from snellen.core.box import ABSENT
from snellen.core.convention import Convention, Frame
from snellen.core.result import Reading
from snellen.parsing.boxes.coordinates import Written
from snellen.parsing.boxes.reading import chosen_in, is_empty, unclipped, without_box
from snellen.parsing.prose.regex import regex
from snellen.parsing.prose.reply import prepare

_WORD = regex(r"(?!loc|min|max)\b[a-z]{3,}", re.I)
_CORNER = regex(r"right|bottom|width|height|\by\b(?= from)", re.I)


def point_convention(convention: Convention) -> Convention:
    """Return how a model that writes boxes in this convention is asked for a point."""
    if convention.points or convention.cells:
        return convention
    key = "point_2d" if convention.key == "bbox_2d" else "point"
    order = "yx" if convention.order == "yxyx" else "xy"
    return replace(convention, order=order, key=key, form="json")


def read_point(reply: str, question: str, frame: Frame, *, cut_off: bool = False) -> Reading:
    """A box counts as its centre. A point outside the picture stays there, and so misses."""
    text = prepare(reply).text
    written = written_point(text, frame.convention, cut_off=cut_off)
    if written is None:
        return without_box(text, question, "no-point")
    if is_empty(written):
        return Reading(ABSENT, "empty-point", written.span)
    rule = "point" if len(written.numbers) == 2 else "centre-of-box"
    return Reading(numbers_to_text(place_of(written, frame)), rule, written.span)


def written_point(text: str, convention: Convention, *, cut_off: bool) -> Written | None:
    """Return the reply's point, or the whole box if that point is one of a box's corners."""
    point = chosen_in(text, point_convention(convention), cut_off=cut_off)
    if convention.points:
        return point
    box = chosen_in(text, convention, cut_off=cut_off)
    if point is None or box is None:
        return point or box
    inside = text[slice(*box.span)]
    is_corner = box.span[0] <= point.span[0] < box.span[1]
    # Words between two pairs of numbers make them two points, unless they name corners.
    named = not _WORD.search(inside) or bool(_CORNER.search(inside))
    return box if is_corner and named else point


def place_of(written: Written, frame: Frame) -> Place:
    if len(written.numbers) == 2:
        frame = replace(frame, convention=point_convention(frame.convention))
    return unclipped(written, frame).centre
