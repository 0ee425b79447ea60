"""A labelled grid over a picture, which keeps its size."""

from snellen.core.image import Image
from snellen.core.item import LETTERS
from snellen.media.picture import decode
from snellen.media.sizes import encode_like

_SHADE = (0, 0, 0, 170)
"""Behind a label: a small object there still shows through."""


def with_grid(image: Image, cells: int) -> tuple[bytes, tuple[str, ...]]:
    """Draw the grid in white on black, scaled so that it stays legible when shrunk."""
    from PIL import ImageDraw, ImageFont

    pixels, notes = decode(image)
    width, height = pixels.size
    pen = ImageDraw.Draw(pixels, "RGBA")
    xs, ys = ([round(side * n / cells) for n in range(cells)] for side in pixels.size)
    thin = max(1, round(max(width, height) / 1400))
    for colour, thickness in (("black", 3 * thin), ("white", thin)):
        for x in xs[1:]:
            pen.line((x, 0, x, height), colour, thickness)
        for y in ys[1:]:
            pen.line((0, y, width, y), colour, thickness)
    size = max(8, round(min(max(width, height) / 64, min(width, height) / cells / 4)))
    font = ImageFont.load_default(size)
    for column, x in enumerate(xs):
        for row, y in enumerate(ys):
            label, corner = f"{LETTERS[column]}{row + 1}", (x + 3 * thin, y + 3 * thin)
            _, _, right, bottom = pen.textbbox(corner, label, font, anchor="lt")
            pen.rectangle((x + thin, y + thin, right + 2 * thin, bottom + 2 * thin), _SHADE)
            pen.text(corner, label, "white", font, anchor="lt")
    return encode_like(image, pixels), notes
