"""Asks for a box in a model's convention: the wording, the picture, and an example reply."""

import json
import math
import tomllib
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

from snellen.core.box import ABSENT, Box
from snellen.core.convention import Convention, Size
from snellen.core.hashing import digest
from snellen.core.image import Image
from snellen.core.item import LETTERS
from snellen.media.grid import with_grid
from snellen.media.sizes import resized
from snellen.parsing.boxes.conventions import to_numbers

_NAMES = {
    "xyxy": "x1, y1, x2, y2",
    "yxyx": "ymin, xmin, ymax, xmax",
    "xywh": "x, y, width, height",
    "xy": "x, y",
    "yx": "y, x",
}


def framed_images(images: tuple[Image, ...], convention: Convention) -> tuple[Image, ...]:
    """Draw the convention's grid, or resize as it says so that no server needs to."""
    if convention.cells or convention.resize != "none":
        return tuple(_framed(image, convention) for image in images)
    return images


@cache
def box_format(convention: Convention, part: str = "ask") -> str:
    return _fill(part, convention)


def coordinate_words(convention: Convention) -> dict[str, str]:
    """Return the `names` of the coordinates in their order, and their `scale`."""
    scale = f"from 0 to {convention.scale:g}" if convention.scale else "in pixels"
    return {"names": _NAMES[convention.order], "scale": scale}


def model_reply(
    box: Box | None, description: str, convention: Convention, size: Size | None, part: str = "box"
) -> str:
    """Return the reply of a model that follows the convention. `part` names its template."""
    if box is None:
        return _fill("absent", convention)
    if cells := convention.cells:
        columns, rows = _covered(box.x1, box.x2, cells), _covered(box.y1, box.y2, cells)
        numbers = [f'"{LETTERS[column]}{row + 1}"' for row in rows for column in columns]
    else:
        digits = {1.0: 3, 100.0: 1}.get(convention.scale or 0.0, 0)
        pad = _forms()[convention.form].get("pad", 0)
        # Location tokens end one short of the scale.
        most = (convention.scale or 0) - 1 if "loc" in convention.form else math.inf
        values = (min(most, max(0.0, value)) for value in to_numbers(box, convention, size))
        numbers = [f"{value:0{pad}.{digits}f}" for value in values]
    return _fill(
        part,
        convention,
        numbers=", ".join(numbers),
        description=description,
        quoted=json.dumps(description, ensure_ascii=False),
        **dict(zip("abcd", numbers, strict=False)),
    ).strip()


@cache
def _forms() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_name("box_formats.toml").read_text(encoding="utf-8"))


def _fill(part: str, convention: Convention, **values: str) -> str:
    return Template(_forms()[convention.form].get(part, ABSENT)).substitute(
        values,
        key=convention.key,
        **coordinate_words(convention),
        zeros=", ".join("0" * len(convention.order)),
        column=LETTERS[convention.cells - 1],
        row=convention.cells,
    )


def _covered(start: float, end: float, cells: int) -> range:
    first = min(cells - 1, math.floor(start * cells + 1e-9))
    return range(first, max(first + 1, math.ceil(end * cells - 1e-9)))


def _framed(image: Image, convention: Convention) -> Image:
    def make() -> bytes:
        if convention.cells:
            data, notes = with_grid(image, convention.cells)
        else:
            data, notes = resized(image, convention.seen)
        made.notes = image.notes + notes
        return data

    made = Image(image.name, make, digest("counted", convention, image))
    return made
