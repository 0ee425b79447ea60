"""SEED-Bench's nine image and three video dimensions, and SEED-Bench-2-Plus on text-rich images."""

from functools import partial

from msgspec.structs import replace

from snellen.benchmarks import fields
from snellen.benchmarks.benchmark import LMMS_EVAL, STANDARD, VLMEVALKIT, Benchmark, prompt
from snellen.benchmarks.published import Published, lmms_lab
from snellen.core.image import Image
from snellen.core.item import Case, Item
from snellen.core.protocol import Metric, Protocol
from snellen.datasets.row import Row
from snellen.datasets.sources.hub import Hub

_OF_IMAGES = (
    *("Scene Understanding", "Instance Identity", "Instance Attributes", "Instance Location"),
    *("Instances Counting", "Spatial Relation", "Instance Interaction", "Visual Reasoning"),
    "Text Understanding",
)
_OF_VIDEOS = ("Action Recognition", "Action Prediction", "Procedure Understanding")
_DIMENSIONS = {str(number): name for number, name in enumerate(_OF_IMAGES + _OF_VIDEOS, 1)}
_FRAMES = 8
_COLUMNS = ("question_id|index", "question", "choice_a|A", f"{fields.IMAGE}|data_id")

_RANKED = Protocol(method="rank", prompt=prompt("seed-bench"), parser="rank-sum")
_LMMS_EVAL = replace(LMMS_EVAL, parser="first-character")


def _case(row: Row, images: tuple[Image, ...], **groups: str) -> Case:
    item = Item(
        id=fields.row_id(row, "question_id"),
        question=fields.text(row, "question"),
        images=images,
        options=row.letter_options("choice_") or row.letter_options(),
        groups=fields.groups(row, **groups),
    )
    return fields.answered(item, fields.text(row, "answer"))


def _frames(row: Row) -> tuple[Image, ...]:
    """The authors' own download has the images in a folder beside the questions."""
    images = fields.images(row)
    if not images and row.has("data_id"):
        return row.with_cells({"image": f"SEED-Bench-image/{row.text('data_id')}"}).images("image")
    if len(images) <= _FRAMES:
        return images
    return tuple(images[(2 * at + 1) * len(images) // (2 * _FRAMES)] for at in range(_FRAMES))


def to_case(row: Row, medium: str) -> Case | None:
    number = fields.text(row, "question_type_id")
    dimension = _DIMENSIONS.get(number, number) or fields.text(row, "category")
    implied = dimension and ("video" if dimension in _OF_VIDEOS else "image")
    if (fields.text(row, "data_type") or implied) not in (medium, ""):
        return None
    return _case(row, _frames(row), dimension=dimension)


def plus_to_case(row: Row) -> Case:
    return _case(
        row,
        fields.images(row) or row.images("data_id"),
        category=fields.text(row, "question_image_type", "category"),
        type=fields.text(row, "question_image_subtype", "subcategory", "l2-category"),
    )


def _data(medium: str) -> Published:
    return Published(
        hub=lmms_lab("SEED-Bench"), columns=_COLUMNS, to_case=partial(to_case, medium=medium)
    )


SEED_BENCH = Benchmark(
    name="seed-bench",
    title="Nine dimensions of image understanding",
    citation="Li et al., arXiv:2307.16125",
    load=_data("image"),
    splits=("test",),
    protocols={"official": _RANKED, "lmms-eval": _LMMS_EVAL, "vlmevalkit": VLMEVALKIT},
)

SEED_BENCH_VIDEO = replace(
    SEED_BENCH,
    name="seed-bench-video",
    title="SEED-Bench's three video dimensions, as eight frames each",
    load=_data("video"),
    protocols={"official": _RANKED, "lmms-eval": _LMMS_EVAL},
)

_MEAN_OF_CATEGORIES = (Metric(macro=("category",)),)

SEED_BENCH_2_PLUS = Benchmark(
    name="seed-bench-2-plus",
    title="Charts, maps and web pages of 63 types",
    citation="Li et al., arXiv:2404.16790",
    load=Published(
        hub=Hub(("doolayer/SEED-Bench-2-Plus",)),
        columns=(*_COLUMNS, "question_image_type|category"),
        to_case=plus_to_case,
    ),
    splits=("test",),
    protocols={
        "standard": replace(STANDARD, metrics=_MEAN_OF_CATEGORIES),
        "official": replace(_RANKED, metrics=_MEAN_OF_CATEGORIES),
        "lmms-eval": replace(_LMMS_EVAL, max_tokens=16),
        "vlmevalkit": VLMEVALKIT,
    },
)
