"""Bounding boxes, their overlap measures, and their text form."""

from msgspec import Struct

ABSENT = "absent"
"""The answer, or the gold answer, that the picture doesn't show the object."""


class Box(Struct, frozen=True, order=True):
    """From 0 to 1 of the upright picture, from its top left. A point is a box with no area."""

    x1: float
    y1: float
    x2: float
    y2: float

    @property
    def corners(self) -> tuple[float, float, float, float]:
        return self.x1, self.y1, self.x2, self.y2

    @property
    def area(self) -> float:
        return (self.x2 - self.x1) * (self.y2 - self.y1)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x1 + self.x2) / 2, (self.y1 + self.y2) / 2

    def holds(self, x: float, y: float) -> bool:
        return self.x1 <= x <= self.x2 and self.y1 <= y <= self.y2


def iou(a: Box, b: Box) -> float:
    """The overlap's share of the union, from 0 to 1."""
    overlap, union = _overlap_and_union(a, b)
    return overlap / union if union else 0.0


def giou(a: Box, b: Box) -> float:
    """IoU minus the uncovered share of the smallest box that encloses both, from -1 to 1."""
    _, union = _overlap_and_union(a, b)
    around = Box(min(a.x1, b.x1), min(a.y1, b.y1), max(a.x2, b.x2), max(a.y2, b.y2)).area
    return iou(a, b) - ((around - union) / around if around else 0.0)


def _overlap_and_union(a: Box, b: Box) -> tuple[float, float]:
    width = max(0.0, min(a.x2, b.x2) - max(a.x1, b.x1))
    height = max(0.0, min(a.y2, b.y2) - max(a.y1, b.y1))
    return width * height, a.area + b.area - width * height


def box_to_text(box: Box | None) -> str:
    """Return the form used in gold and parsed answers: `0.1,0.2,0.5,0.75`, or `absent`."""
    return ABSENT if box is None else ",".join(f"{value:.12g}" for value in box.corners)


def box_from_text(text: str) -> Box | None:
    return None if text == ABSENT else Box(*map(float, text.split(",")))
