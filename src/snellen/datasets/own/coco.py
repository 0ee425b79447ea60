"""A COCO annotation file: an item for each picture, or for each category that one shows once."""

import math
import mmap
from collections import defaultdict
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from snellen.answers.box.cases import grounding_case
from snellen.answers.detection.kind import detection_question
from snellen.answers.detection.objects import LabelledBox, objects_to_text
from snellen.core.convention import Size
from snellen.core.errors import BadImage, InputError
from snellen.core.image import Image
from snellen.core.item import Case, Dataset, Item, Problem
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


def load_coco(path: Path, folder: Path | None = None, kind: str | None = None) -> Dataset:
    """`folder` holds the pictures. Without it they are looked for near the file."""
    coco = _read(path)
    folder = (folder or _folder_of(path, coco)).absolute()
    return (_detections if kind == "detection" else _single_objects)(path, coco, folder)


def _read(path: Path) -> _Coco:
    try:
        return msgspec.json.decode(read_text(path), type=_Coco, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path}: it is not a COCO annotation file: {error}") from None


def _detections(path: Path, coco: _Coco, folder: Path) -> Dataset:
    """Every picture is asked for every category, so the question gives nothing away."""
    names = {str(category.id): category.name.strip() for category in coco.categories}
    if not names:
        raise InputError(f"{path}: it lists no categories")
    question = detection_question(dict.fromkeys(names.values()))
    listed: dict[str, list[tuple[int, _Annotation]]] = {str(each.id): [] for each in coco.images}
    problems = []
    for number, each in enumerate(coco.annotations, 1):
        if str(each.image_id) in listed:
            listed[str(each.image_id)].append((number, each))
        else:
            where = f"{path.name}, annotation {number}"
            problems.append(Problem(where, "the file doesn't list its image"))
    cases = []
    for picture in coco.images:
        where = f"{path.name}, image {picture.id}"
        image = file_image(folder / picture.file_name.replace("\\", "/"))
        try:
            size = _stated_size(picture, upright_size(image))
            objects = [_labelled(*each, names, size) for each in listed[str(picture.id)]]
        except (BadRow, BadImage) as error:
            # Without one of its objects, a picture would mark a right box wrong.
            problems.append(Problem(where, str(error)))
            continue
        item = Item(id=str(picture.id), question=question, images=(image,))
        gold = (objects_to_text(objects),)
        cases.append(Case(item=item, kind="detection", gold=gold, where=where))
    return Dataset(cases=tuple(cases), source=str(path), problems=tuple(problems))


def _labelled(
    number: int, annotation: _Annotation, names: dict[str, str], size: tuple[float, float]
) -> LabelledBox:
    """The box isn't clipped to the picture, since COCO's own evaluation doesn't clip."""
    bbox = annotation.bbox or []
    if str(annotation.category_id) not in names:
        raise BadRow(f"the file doesn't list the category of annotation {number}")
    if len(bbox) != 4 or not math.isfinite(sum(bbox)) or min(bbox[2:]) < 0:
        raise BadRow(f"the bbox of annotation {number} is not four numbers: x, y, width, height")
    (x, y, across, down), (width, height) = bbox, size
    corners = x / width, y / height, (x + across) / width, (y + down) / height
    return LabelledBox(names[str(annotation.category_id)], corners, crowd=bool(annotation.iscrowd))


def _single_objects(path: Path, coco: _Coco, folder: Path) -> Dataset:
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


def _stated_size(picture: _Image, seen: Size) -> tuple[float, float]:
    """Return the size that the file's boxes refer to, since the image may be resized."""
    width, height = picture.width or seen[0], picture.height or seen[1]
    if not math.isclose(width / height, seen[0] / seen[1], rel_tol=0.03):
        raise BadRow(
            f"the file has {picture.file_name} as {width:g}x{height:g}, "
            f"and it is {seen[0]}x{seen[1]} as it is seen"
        )
    return width, height


def _corners(bbox: list[float], picture: _Image, seen: Size) -> tuple[float, float, float, float]:
    width, height = _stated_size(picture, seen)
    if len(bbox) != 4:
        raise BadRow("its bbox is not four numbers: x, y, width, height")
    x, y, across, down = bbox
    x1, x2 = (min(1.0, max(0.0, value / width)) for value in (x, x + across))
    y1, y2 = (min(1.0, max(0.0, value / height)) for value in (y, y + down))
    if x1 >= x2 or y1 >= y2:
        raise BadRow("its bbox has no area within the picture")
    return x1, y1, x2, y2
