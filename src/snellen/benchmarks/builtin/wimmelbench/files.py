"""Wimmelbench's files: in a copy of its repository, or downloaded at one commit."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from snellen.answers.box.cases import grounding_case
from snellen.benchmarks.benchmark import Wanted
from snellen.core.errors import InputError
from snellen.core.hashing import digest
from snellen.core.item import Case, Dataset, Problem
from snellen.datasets.formats.text import read_text
from snellen.datasets.images import file_image
from snellen.datasets.sources import urls

REPOSITORY = "https://github.com/kabirgh/wimmelbench"
COMMIT = "cee0e04566"
FILES = f"https://raw.githubusercontent.com/kabirgh/wimmelbench/{COMMIT}"
ANNOTATIONS = "annotations.json"
ANNOTATIONS_DIGEST = "ade1acde159bbc8e3111bcf016f1e5cb"
ABSENT_OBJECT = "telescope"

T = TypeVar("T")


class Boxed(Struct, frozen=True):
    bbox: tuple[float, float, float, float]
    description: str = ""


def read_objects(path: Path, kind: type[T]) -> dict[str, dict[str, T]]:
    """Read annotations, results or grades, which are keyed by picture and then by object."""
    try:
        return msgspec.json.decode(read_text(path), type=dict[str, dict[str, kind]])  # type: ignore[valid-type]
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path}: it is not in Wimmelbench's form: {error}") from None


def item_id(picture: str, name: str) -> str:
    return f"{picture}/{name}"


def load_copy(data: Path) -> Dataset:
    """`data` is the repository's folder, or the annotations in it."""
    file = (data if data.is_file() else data / ANNOTATIONS).absolute()
    if not file.is_file():
        raise InputError(f"{data}: it has no {ANNOTATIONS}. Name a copy of {REPOSITORY}.")
    return _dataset(read_objects(file, Boxed), lambda name: file.parent / "img" / name, str(data))


def load(wanted: Wanted) -> Dataset:
    return load_copy(wanted.data) if wanted.data else download()


def download() -> Dataset:
    """Download the data once, so that later runs need no network."""
    file = urls.cache_path(f"{FILES}/{ANNOTATIONS}")
    if not file.is_file():
        _download_annotations(file)
    objects = read_objects(file, Boxed)
    located = {name: f"{FILES}/img/{name}" for name in objects}
    if missing := [url for url in located.values() if not urls.cache_path(url).is_file()]:
        _refuse_offline()
        for url, cause in urls.fetch_all(missing).items():
            raise _no_download(f"{url}: {cause}")
    return _dataset(objects, lambda name: urls.cache_path(located[name]), REPOSITORY)


def _download_annotations(file: Path) -> None:
    from http.client import HTTPException
    from urllib.request import urlopen

    _refuse_offline()
    try:
        with urlopen(f"{FILES}/{ANNOTATIONS}", timeout=30) as response:
            data = response.read(urls.MAX_DOWNLOAD_BYTES)
        if (
            digest(msgspec.json.decode(data, type=dict[str, dict[str, Boxed]]))
            != ANNOTATIONS_DIGEST
        ):
            raise ValueError(f"{ANNOTATIONS} is not that of the commit {COMMIT}")
        file.parent.mkdir(parents=True, exist_ok=True)
        unfinished = file.with_suffix(f".{os.getpid()}")
        unfinished.write_bytes(data)
        unfinished.replace(file)
    except (OSError, ValueError, HTTPException, msgspec.DecodeError) as error:
        raise _no_download(str(error)) from None


def _refuse_offline() -> None:
    if urls.is_offline():
        raise _no_download("HF_HUB_OFFLINE is set")


def _no_download(cause: str) -> InputError:
    return InputError(
        f"wimmelbench couldn't be downloaded ({cause}). Get it with `git clone {REPOSITORY}` and "
        f"`git -C wimmelbench checkout {COMMIT}`, then pass --data wimmelbench."
    )


def _dataset(
    objects: dict[str, dict[str, Boxed]], file_of: Callable[[str], Path], source: str
) -> Dataset:
    cases: list[Case] = []
    problems = []
    for picture, named in objects.items():
        file = file_of(picture)
        if not file.is_file():
            problems.append(Problem(str(file), "the picture is missing", fatal=False))
        image = file_image(file)
        absent = {} if ABSENT_OBJECT in named else {ABSENT_OBJECT: None}
        for name, found in {**named, **absent}.items():
            case = grounding_case(
                id=item_id(picture, name),
                image=image,
                name=name,
                box=found.bbox if found else None,
                description=found.description if found else "",
                groups={"object": ("present" if found else "absent",)},
                where=f"{ANNOTATIONS}, {picture}, {name}",
            )
            cases.append(replace(case, item=replace(case.item, cluster=picture)))
    revision = COMMIT if digest(objects) == ANNOTATIONS_DIGEST else None
    return Dataset(cases=tuple(cases), source=source, revision=revision, problems=tuple(problems))
