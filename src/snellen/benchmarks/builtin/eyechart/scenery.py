"""What stands around a sign. None of it holds text, or affects an answer."""

from snellen.benchmarks.builtin.eyechart.canvas import SIDE, Box, Canvas
from snellen.benchmarks.builtin.eyechart.seeded import SeededRandom

HORIZON = 330
_STEEL = "#6d737a"
_SKIES = ("#8ec5f0", "#b9d9f2", "#f6d3a8", "#c5cdd6")
# Hills, ground and trees.
_LANDS = (("#6f9f7a", "#86b45c", "#35693c"), ("#b08a68", "#d6bd85", "#6b7b3c"))
_WALLS = ("#b5654a", "#e3cfa8", "#9db4c0", "#c9a0a0", "#a9b89a", "#d9d4cc")


def roadside(canvas: Canvas, rng: SeededRandom, sign: Box, foot: float) -> None:
    """Paint a road through open country, and posts from `sign` down to `foot`."""
    hills, ground, leaves = rng.pick(_LANDS)
    canvas.fill(rng.pick(_SKIES))
    for _ in range(3):
        x, y = rng.between(0, SIDE), rng.between(35, 140)
        canvas.box((x - 48, y, x + 48, y + 22), "#f7f9fb", 11)
        canvas.disc((x - 14, y + 2), 17, "#f7f9fb")
        canvas.disc((x + 12, y), 21, "#f7f9fb")
    ridge = [(x, HORIZON - rng.between(15, 75)) for x in range(0, SIDE + 1, 64)]
    canvas.polygon([(0, HORIZON), *ridge, (SIDE, HORIZON)], hills)
    canvas.box((0, HORIZON, SIDE, SIDE), ground)
    for _ in range(7):
        x, radius = rng.between(0, SIDE), rng.between(7, 13)
        canvas.box((x - 1, HORIZON - 10, x + 2, HORIZON + 2), "#54402e")
        canvas.disc((x, HORIZON - 6 - radius), radius, leaves)
    far = rng.between(70, 130)
    canvas.polygon([(far - 4, HORIZON), (far + 4, HORIZON), (230, SIDE), (-70, SIDE)], "#4c4f55")
    for near in (0.1, 0.22, 0.42, 0.75):
        dash = [(far + (80 - far) * t, HORIZON + (SIDE - HORIZON) * t) for t in (near, near * 1.3)]
        canvas.line(dash, "#f4f1e4", 1 + 6 * near)
    left, _, right, bottom = sign
    for post in (left + (right - left) * 0.22, left + (right - left) * 0.78):
        canvas.line([(post, bottom - 2), (post, foot)], _STEEL, canvas.size * 0.4)


def shop(canvas: Canvas, rng: SeededRandom, sign: Box) -> None:
    """Paint a row of houses, and under `sign` a shop with an awning."""
    canvas.fill(rng.pick(_SKIES))
    centre, street = (sign[0] + sign[2]) / 2, 440
    for house, wall in zip((-1, 0, 1), rng.shuffled(_WALLS), strict=False):
        x, roof = centre + 290 * house, rng.between(18, 45)
        canvas.box((x - 145, roof, x + 145, street), wall)
        canvas.box((x - 145, roof, x + 145, roof + 8), "#4a4542")
        for offset in (-90, 0, 90):
            _window(canvas, (x + offset - 24, 72, x + offset + 24, 140))
            if house:
                _window(canvas, (x + offset - 24, 200, x + offset + 24, 268))
                _window(canvas, (x + offset - 24, 328, x + offset + 24, 396))
    top = sign[3] + 12
    _window(canvas, (centre - 120, top + 30, centre + 40, street - 30))
    canvas.box((centre + 56, top + 30, centre + 120, street), "#4b3426")
    canvas.box((centre + 66, top + 50, centre + 110, street - 75), "#a9cbdc")
    canvas.disc((centre + 66, street - 60), 3, "#e2c15c")
    stripes = (rng.pick(("#b3352f", "#2c6e55", "#2d5590")), "#f6f2e8")
    for index in range(13):
        x = centre - 130 + 20 * index
        canvas.box((x, top, x + 20, top + 34), stripes[index % 2])
        canvas.disc((x + 10, top + 34), 9.8, stripes[index % 2])
    canvas.box((0, street, SIDE, SIDE), "#b9b6b0")
    canvas.box((0, street + 36, SIDE, SIDE), "#4c4f55")


def hall(canvas: Canvas, rng: SeededRandom, sign: Box) -> None:
    """Paint a station's hall, and rods from its ceiling down to `sign`."""
    floor = 410
    canvas.fill(rng.pick(("#e4e1da", "#d5dde3", "#e9dfcd")))
    canvas.box((0, 0, SIDE, 30), "#aeb3b8")
    canvas.box((0, floor, SIDE, SIDE), "#bdb8ae")
    for x in range(-rng.between(0, 90), SIDE + 110, 110):
        canvas.box((x + 25, 20, x + 85, 26), "#fffdf0", 3)
        _window(canvas, (x + 10, 285, x + 100, floor - 12))
        canvas.line([(x, floor), (x + (x - SIDE / 2) * 0.9, SIDE)], "#a39e94", 1)
    for y in (floor, floor + 20, floor + 54):
        canvas.box((0, y, SIDE, y + 1), "#a39e94")
    left, top, right, _ = sign
    for post in (left + (right - left) * 0.2, left + (right - left) * 0.8):
        canvas.line([(post, 30), (post, top + 2)], _STEEL, canvas.size * 0.2)


def _window(canvas: Canvas, box: Box) -> None:
    left, top, right, bottom = box
    middle = (left + right) / 2
    canvas.box(box, "#f5f3ee")
    canvas.box((left + 4, top + 4, middle - 1, bottom - 4), "#a9cbdc")
    canvas.box((middle + 1, top + 4, right - 4, bottom - 4), "#9cc0d3")
