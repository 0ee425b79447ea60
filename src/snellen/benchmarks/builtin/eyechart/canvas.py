"""The surface that a picture is painted on. Positions are in final pixels, from the top left."""

from collections.abc import Iterable
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image
    from PIL.ImageFont import FreeTypeFont

SIDE = 512
_SCALE = 3  # Pillow's shapes have hard edges, so paint large and shrink.
_CAP_HEIGHT = 0.714  # of Open Sans, in ems

Point = tuple[float, float]
Box = tuple[float, float, float, float]


@cache
def _font(size: int, bold: bool) -> "FreeTypeFont":
    from PIL import ImageFont

    file = Path(__file__).parent / "fonts" / f"OpenSans-{'Semibold' if bold else 'Regular'}.ttf"
    # The default layout depends on whether libraqm is installed.
    layout = ImageFont.Layout.BASIC
    return ImageFont.truetype(file, size * _SCALE / _CAP_HEIGHT, layout_engine=layout)


def _scaled(points: Iterable[Point]) -> list[Point]:
    return [(x * _SCALE, y * _SCALE) for x, y in points]


def _snapped(box: Box) -> Box:
    left, top, right, bottom = (round(edge) * _SCALE for edge in box)
    return left, top, max(left, right - 1), max(top, bottom - 1)


class Canvas:
    def __init__(self, size: int, cell: int = 0) -> None:
        from PIL import Image, ImageDraw

        self.size = size
        """The detail's size: the height of capitals, or an object's longer side."""
        self.cell = cell
        """The cell of the 3 x 3 grid, in reading order, that holds the detail."""
        self._image = Image.new("RGB", (SIDE * _SCALE, SIDE * _SCALE), "white")
        self._pen = ImageDraw.Draw(self._image)

    def text(
        self, at: Point, text: str, colour: str, align: str = "m", bold: bool = False, size: int = 0
    ) -> None:
        """`at` is the left, middle or right (`align` l, m, r), halfway up the capitals."""
        size = size or self.size
        baseline = (round(at[0]) * _SCALE, round(at[1] + size / 2) * _SCALE)
        self._pen.text(baseline, text, colour, _font(size, bold), anchor=f"{align}s")

    def width(self, *texts: str, bold: bool = False) -> float:
        """Return the widest text's width. It varies with FreeType, so use it for layout only."""
        return max(map(_font(self.size, bold).getlength, texts)) / _SCALE

    def fill(self, colour: str) -> None:
        self.box((0, 0, SIDE, SIDE), colour)

    def box(self, box: Box, colour: str, radius: float = 0) -> None:
        self._pen.rounded_rectangle(_snapped(box), round(radius * _SCALE), colour)

    def line(self, points: Iterable[Point], colour: str, width: float) -> None:
        self._pen.line(_scaled(points), colour, round(width * _SCALE), joint="curve")

    def polygon(self, points: Iterable[Point], colour: str) -> None:
        self._pen.polygon(_scaled(points), colour)

    def disc(
        self, centre: Point, radius: float, colour: str, start: float = 0, end: float = 360
    ) -> None:
        """Paint a disc, or a slice between two angles, in degrees clockwise from three o'clock."""
        x, y = centre
        corners = _scaled([(x - radius, y - radius), (x + radius, y + radius)])
        self._pen.pieslice(corners, start, end, colour)

    def pixels(self) -> "Image":
        return self._image.reduce(_SCALE)

    def png(self) -> bytes:
        file = BytesIO()
        self.pixels().save(file, "PNG", compress_level=3)
        return file.getvalue()
