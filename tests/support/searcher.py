"""A scripted model for eyechart-search that goes by pixels alone, and sees only a few of them."""

import json
import re
from functools import cache
from io import BytesIO

import numpy as np
import PIL.Image
import PIL.ImageColor
from scipy import ndimage

from snellen.benchmarks.builtin.eyechart.canvas import Canvas
from snellen.benchmarks.builtin.eyechart.things import _CATALOGUE, COLOURS, KINDS, Thing
from tests.support.loopback import Says
from tests.support.openai_server import images_of, text_of

RETINA = 160
"""Every picture is scaled to this many pixels a side."""
QUARTERS = [(x, y, x + 0.5, y + 0.5) for x in (0, 0.5) for y in (0, 0.5)]
_FEWEST_PIXELS = 8
"""A shape that is smaller on the retina isn't made out."""


def searcher(body):
    """For `OpenAIServer`. With a tool, it zooms on each quarter if it doesn't find the thing."""
    thing = Thing(
        *re.search(f"({'|'.join(COLOURS)}) ({'|'.join(KINDS)})", text_of(body)).groups()[::-1]
    )
    found = []
    for data, (x1, y1, x2, _) in zip(images_of(body), [(0, 0, 1, 1), *QUARTERS], strict=False):
        for match, box in _candidates(PIL.Image.open(BytesIO(data)), thing):
            found.append((match, box * (x2 - x1) + (x1, y1, x1, y1)))
    if not found and "tools" in body and len(body["messages"]) == 1:
        return Says(None, calls=[("zoom", {"bbox": each}) for each in QUARTERS])
    _, box = max(found, key=lambda each: each[0], default=(0, np.zeros(4)))
    return json.dumps({"bbox": box.clip(0, 1).round(3).tolist(), "description": "It."})


def _candidates(picture, thing):
    """Yield how well each patch of the thing's colour matches its shape, and the thing's box."""
    shape, margins = _template(thing)
    mask = _mask(picture.resize((RETINA, RETINA), PIL.Image.Resampling.BOX), thing)
    for rows, columns in ndimage.find_objects(ndimage.label(ndimage.binary_closing(mask))[0]):
        size = np.array([columns.stop - columns.start, rows.stop - rows.start] * 2)
        if max(size) >= _FEWEST_PIXELS:
            seen = _normalised(mask[rows, columns])
            if (match := (seen & shape).sum() / (seen | shape).sum()) > 0.62:
                corners = np.array([columns.start, rows.start, columns.stop, rows.stop])
                yield match, (corners + margins * size) / RETINA


@cache
def _template(thing):
    """Return the coloured part's shape, and how far the whole thing reaches beyond it."""
    canvas = Canvas(100)
    thing.paint(canvas, (256, 256), 100)
    mask = _mask(PIL.Image.open(BytesIO(canvas.png())), thing)
    ((rows, columns),) = ndimage.find_objects(mask.astype(int))
    corners = np.array([columns.start, rows.start, columns.stop, rows.stop])
    size = np.tile(corners[2:] - corners[:2], 2)
    return _normalised(mask[rows, columns]), (thing.box((256, 256), 100) - corners) / size


def _mask(picture, thing):
    colour = PIL.ImageColor.getrgb(_CATALOGUE.colours[thing.colour])
    return np.abs(np.asarray(picture.convert("RGB"), int) - colour).max(-1) < 55


def _normalised(mask):
    return np.asarray(PIL.Image.fromarray(mask).resize((16, 16)))
