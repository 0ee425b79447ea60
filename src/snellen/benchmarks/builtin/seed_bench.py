"""SEED-Bench's nine image and three video dimensions."""

from functools import partial

from snellen.benchmarks import fields
from snellen.core.image import Image
from snellen.core.item import Case, Item
from snellen.datasets.row import Row

_OF_IMAGES = (
    *("Scene Understanding", "Instance Identity", "Instance Attributes", "Instance Location"),
    *("Instances Counting", "Spatial Relation", "Instance Interaction", "Visual Reasoning"),
    "Text Understanding",
)
_OF_VIDEOS = ("Action Recognition", "Action Prediction", "Procedure Understanding")
_DIMENSIONS = {str(number): name for number, name in enumerate(_OF_IMAGES + _OF_VIDEOS, 1)}
_FRAMES = 8


def _frames(row: Row) -> tuple[Image, ...]:
    """The authors' own download has the images in a folder beside the questions."""
    images = fields.images(row)
    if not images and row.has("data_id"):
        return row.with_cells({"image": f"SEED-Bench-image/{row.text('data_id')}"}).images("image")
    if len(images) <= _FRAMES:
        return images
    return tuple(images[(2 * at + 1) * len(images) // (2 * _FRAMES)] for at in range(_FRAMES))


def _case(row: Row, medium: str) -> Case | None:
    number = fields.text(row, "question_type_id")
    dimension = _DIMENSIONS.get(number, number) or fields.text(row, "category")
    implied = dimension and ("video" if dimension in _OF_VIDEOS else "image")
    if (fields.text(row, "data_type") or implied) not in (medium, ""):
        return None
    item = Item(
        id=fields.row_id(row, "question_id"),
        question=fields.text(row, "question"),
        images=_frames(row),
        options=row.letter_options("choice_") or row.letter_options(),
        groups=fields.groups(row, dimension=dimension),
    )
    return fields.answered(item, fields.text(row, "answer"))


image_case = partial(_case, medium="image")
video_case = partial(_case, medium="video")
