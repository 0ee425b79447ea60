"""A COCO annotation file: an item for each category that a picture shows exactly once."""

import math
import mmap
from collections import defaultdict
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from snellen.answers.box.cases import grounding_case
from snellen.core.convention import Size
from snellen.core.errors import BadImage, InputError
from snellen.core.image import Image
from snellen.core.item import Case, Dataset, Problem
from snellen.core.wording import count
from snellen.datasets.cells import BadRow
from snellen.datasets.formats.text import open_file, read_text
from snellen.datasets.images import file_image, is_file
from snellen.media.sizes import upright_size

_Id = int | str


class _Image(Struct, frozen=True):
    id: _Id
    file_name: str
    width: float | None = None
    height: float | None = None


class _Annotation(Struct, frozen=True):
    image_id: _Id
    category_id: _Id
    bbox: list[float] | None = None
    iscrowd: int | bool | None = 0
    description: str | None = None


class _Category(Struct, frozen=True):
    id: _Id
    name: str


class _Coco(Struct, frozen=True):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category]


def is_coco(path: Path) -> bool:
    if path.suffix.lower() != ".json" or not (path.is_file() and path.stat().st_size):
        return False
    with open_file(path) as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        keys = (b'"annotations"', b'"categories"', b'"images"', b'"file_name"')
        return all(data.find(key) >= 0 for key in keys)


def load_coco(path: Path, folder: Path | None = None) -> Dataset:
    """`folder` holds the pictures. Without it they are looked for near the file."""
    try:
        coco = msgspec.json.decode(read_text(path), type=_Coco, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path}: it is not a COCO annotation file: {error}") from None
    folder = (folder or _folder_of(path, coco)).absolute()
    pictures = {str(picture.id): picture for picture in coco.images}
    names = {str(category.id): category.name for category in coco.categories}
    instances: dict[tuple[str, str], list[tuple[str, _Annotation]]] = defaultdict(list)
    problems = []
    for number, each in enumerate(coco.annotations, 1):
        where = f"{path.name}, annotation {number}"
        if str(each.image_id) in pictures and str(each.category_id) in names:
            instances[str(each.image_id), names[str(each.category_id)]].append((where, each))
        else:
            problems.append(Problem(where, "the file doesn't list its image or its category"))

    @cache
    def image_of(picture: _Image) -> Image:
        return file_image(folder / picture.file_name.replace("\\", "/"))

    size_of = cache(upright_size)
    cases: list[Case] = []
    unasked = []
    for (picture_id, name), ((where, first), *others) in instances.items():
        picture = pictures[picture_id]
        image = image_of(picture)
        if others or first.iscrowd:
            unasked.append((image.name, name))
            continue
        try:
            case = grounding_case(
                id=f"{picture_id}/{name}",
                image=image,
                name=name,
                box=_corners(first.bbox or [], picture, size_of(image)),
                description=first.description or "",
                groups={"category": (name,)},
                where=where,
            )
            cases.append(case)
        except (BadRow, BadImage) as error:
            problems.append(Problem(where, str(error)))
    if unasked:
        what = "a category is left out, since its picture has several of them or a crowd"
        problems.append(Problem(path.name, f"in {count(len(unasked), 'case')} {what}", False))
    return Dataset(
        cases=tuple(cases), source=str(path), problems=tuple(problems), unasked=tuple(unasked)
    )


def _folder_of(path: Path, coco: _Coco) -> Path:
    """`annotations/instances_val2017.json` has its pictures in `val2017`."""
    split, here = path.stem.rpartition("_")[2], path.absolute().parent
    parts = ("", "images", split, f"images/{split}", "data")
    for folder in (base / part for base in (here, here.parent) for part in parts):
        if any(is_file(folder / each.file_name.replace("\\", "/")) for each in coco.images[:20]):
            return folder
    raise InputError(f"{path}: its pictures aren't near it. Name their folder with --data.")


def _corners(bbox: list[float], picture: _Image, seen: Size) -> tuple[float, float, float, float]:
    """Normalise a bbox by the size that the file states, since the image may be resized."""
    width, height = picture.width or seen[0], picture.height or seen[1]
    if not math.isclose(width / height, seen[0] / seen[1], rel_tol=0.03):
        raise BadRow(
            f"the file has {picture.file_name} as {width:g}x{height:g}, "
            f"and it is {seen[0]}x{seen[1]} as it is seen"
        )
    if len(bbox) != 4:
        raise BadRow("its bbox is not four numbers: x, y, width, height")
    x, y, across, down = bbox
    x1, x2 = (min(1.0, max(0.0, value / width)) for value in (x, x + across))
    y1, y2 = (min(1.0, max(0.0, value / height)) for value in (y, y + down))
    if x1 >= x2 or y1 >= y2:
        raise BadRow("its bbox has no area within the picture")
    return x1, y1, x2, y2
