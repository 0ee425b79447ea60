"""Looks for a benchmark's pictures and questions in training data."""

import json
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct, to_builtins

from snellen.core.errors import InputError
from snellen.core.files import replace_files
from snellen.core.item import Case
from snellen.core.wording import count
from snellen.datasets.training import TrainingData, TrainingPicture
from snellen.experiments.leaks.pictures import CANDIDATES, Copies, find_copies
from snellen.experiments.leaks.questions import QuestionFinder
from snellen.store.hashes import KeptHashes


class Overlap(Struct, frozen=True):
    id: str
    match: str
    """The picture's path, or the row of a data file."""
    by: Literal["picture", "question", "picture and question"]
    answer: None = None
    """This makes it a row of a corrections file, which drops the item."""


class Searched(Struct, frozen=True, kw_only=True):
    path: str
    pictures: int
    hashes_reused: int
    rows: int
    unreadable: int
    """The pictures, rows and files that could not be read."""
    questions: int
    """How many of the benchmark's questions are long enough to look for."""
    warnings: list[str]


def find_overlaps(
    cases: Sequence[Case], training: TrainingData, store: Path
) -> tuple[list[Overlap], Searched]:
    images = {image.digest: image for case in cases for image in case.item.images}
    questions, rows = QuestionFinder(cases), 0

    def pictures() -> Iterator[TrainingPicture]:
        nonlocal rows
        for part in training:
            if not isinstance(part, TrainingPicture):
                rows += 1
                questions.look_in(part.text, part.where)
            elif images:
                yield part

    copies = find_copies(list(images.values()), pictures(), KeptHashes(store, str(training.path)))
    if not (copies.pictures or rows):
        why = copies.first_error or training.first_fault or "it has no picture or text to compare"
        raise InputError(f"--against {training.path}: nothing could be compared: {why}")
    copy_of = {name: copies.matches.get(at) for at, name in enumerate(images)}
    overlaps = []
    for item in (case.item for case in cases):
        picture = next(filter(None, (copy_of[image.digest] for image in item.images)), None)
        row = questions.matches.get(item.id)
        if picture:
            overlaps.append(Overlap(item.id, picture, "picture and question" if row else "picture"))
        elif row:
            overlaps.append(Overlap(item.id, row, "question"))
    warnings = list(_warnings(cases, training, copies))
    for warning in warnings:
        logging.getLogger("snellen").warning("%s", warning)
    return overlaps, Searched(
        path=str(training.path),
        pictures=copies.pictures,
        hashes_reused=copies.reused,
        rows=rows,
        unreadable=copies.unreadable + training.faults,
        questions=questions.searched,
        warnings=warnings,
    )


def write_corrections(path: Path, overlaps: Sequence[Overlap]) -> None:
    lines = (json.dumps(to_builtins(each)).encode() + b"\n" for each in overlaps)
    try:
        replace_files({path: lines})
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


def _warnings(cases: Sequence[Case], training: TrainingData, copies: Copies) -> Iterator[str]:
    if copies.unreadable:
        pictures = count(copies.unreadable, "training picture")
        yield f"{pictures} could not be read, such as {copies.first_error}"
    if training.faults:
        rows = count(training.faults, "row or file", "rows or files")
        yield f"{rows} could not be read, such as {training.first_fault}"
    if others := training.other_files:
        kinds = ", ".join(f"{n:,} {suffix}" for suffix, n in others.most_common(5))
        yield f"files that are neither pictures nor data files were not searched: {kinds}"
    if not (copies.pictures or copies.unreadable) and any(case.item.images for case in cases):
        yield "the training data has no pictures, so only questions were compared"
    if media := sum(bool(case.item.media) for case in cases):
        yield f"the videos and documents of {count(media, 'item')} were not compared"
    if copies.crowded:
        yield (
            f"for {count(copies.crowded, 'picture')}, more than {CANDIDATES} look alike from afar, "
            "and only the nearest were compared. A changed copy could hide among the others."
        )
