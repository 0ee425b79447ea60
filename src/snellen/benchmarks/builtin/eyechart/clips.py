"""eyechart-video: clips of eight scenes, whose answer no one frame shows.

In every task, a frame is equally likely under each answer, even to one who knows its time.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from io import BytesIO
from itertools import product

import PIL.Image
from msgspec import Struct

from snellen.benchmarks.benchmark import Wanted
from snellen.benchmarks.builtin.eyechart.canvas import SIDE, Canvas
from snellen.benchmarks.builtin.eyechart.seeded import SeededRandom
from snellen.benchmarks.builtin.eyechart.things import COLOURS, KINDS, Thing
from snellen.core.hashing import digest
from snellen.core.item import LETTERS, Case, Dataset, Item
from snellen.core.medium import Medium

VERSION = "1"
"""Raise it with any change to an item or its frames."""
DEFAULT_ITEMS = 120
SECONDS = 8
RATE = 4
"""Frames a second."""

_OPTIONS = 4
_STEP = 6
"""Pixels a frame. A clip moves by under half its side, so the short way round is the true one."""
_DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_QUARTERS = tuple(product((SIDE // 4, 3 * SIDE // 4), repeat=2))
_CENTRE = SIDE // 2

Scene = tuple[tuple[Thing, int, int], ...]
"""Things and their centres. What crosses an edge comes in at the opposite one."""


class Clip(Struct, frozen=True):
    question: str
    options: tuple[str, ...]
    size: int
    scenes: tuple[Scene, ...]
    """One a frame."""


def _things(rng: SeededRandom, count: int) -> list[Thing]:
    return list(map(Thing, rng.sample(KINDS, count), rng.sample(COLOURS, count)))


def _name(thing: Thing) -> str:
    return f"{thing.colour} {thing.kind}"


def _held(each_second: list[Scene]) -> tuple[Scene, ...]:
    return tuple(scene for scene in each_second for _ in range(RATE))


def _order(text: SeededRandom, hidden: SeededRandom, right: int) -> Clip:
    """Five things take turns in a loop, which starts anywhere."""
    asked, *others = _things(text, _OPTIONS + 1)
    loop = [asked, others[right], *hidden.shuffled(others[:right] + others[right + 1 :])]
    start = hidden.between(0, len(loop) - 1)
    shown = [loop[(start + second) % len(loop)] for second in range(SECONDS)]
    return Clip(
        f"Which object appears right after the {_name(asked)}?",
        tuple(map(_name, others)),
        240,
        _held([((thing, _CENTRE, _CENTRE),) for thing in shown]),
    )


def _direction(text: SeededRandom, hidden: SeededRandom, right: int) -> Clip:
    """Four things drift together, from anywhere on a surface that has no edge."""
    options, things = text.shuffled(_DIRECTIONS), _things(text, len(_QUARTERS))
    across, down = (_STEP * each for each in _DIRECTIONS[options[right]])
    left, top = hidden.between(0, SIDE - 1), hidden.between(0, SIDE - 1)
    scenes = tuple(
        tuple(
            (thing, (x + left + across * frame) % SIDE, (y + top + down * frame) % SIDE)
            for thing, (x, y) in zip(things, _QUARTERS, strict=True)
        )
        for frame in range(SECONDS * RATE)
    )
    return Clip("In which direction do the objects move?", tuple(options), 120, scenes)


def _count(text: SeededRandom, hidden: SeededRandom, right: int) -> Clip:
    """One thing jumps among the four quarters, from any of them."""
    options, (thing,) = text.shuffled(range(2, 2 + _OPTIONS)), _things(text, 1)
    jumps = hidden.sample(range(1, SECONDS), options[right])
    places = [hidden.pick(_QUARTERS)]
    for second in range(1, SECONDS):
        elsewhere = [place for place in _QUARTERS if place != places[-1]]
        places.append(hidden.pick(elsewhere) if second in jumps else places[-1])
    return Clip(
        f"How many times does the {_name(thing)} jump to another place?",
        tuple(map(str, options)),
        160,
        _held([((thing, x, y),) for x, y in places]),
    )


TASKS: dict[str, Callable[[SeededRandom, SeededRandom, int], Clip]] = {
    "order": _order,
    "direction": _direction,
    "count": _count,
}


def plan(seed: int, n: int) -> tuple[str, int, Clip]:
    """Return the task, the right option's position and the clip. Each 12 items are balanced."""
    turn, at = divmod(n, len(TASKS))
    task = list(TASKS)[at]
    rights = SeededRandom("video rights", seed, task, turn // _OPTIONS).shuffled(range(_OPTIONS))
    right = rights[turn % _OPTIONS]
    text, hidden = SeededRandom("video text", seed, n), SeededRandom("video facts", seed, n)
    return task, right, TASKS[task](text, hidden, right)


def paint(scene: Scene, size: int) -> PIL.Image.Image:
    canvas = Canvas(size)
    canvas.fill("#e4ecdf")
    for (thing, x, y), across, down in product(scene, (-SIDE, 0, SIDE), (-SIDE, 0, SIDE)):
        if max(abs(x + across - _CENTRE), abs(y + down - _CENTRE)) < _CENTRE + size:
            thing.paint(canvas, (x + across, y + down), size)
    return canvas.pixels()


@lru_cache(maxsize=32)
def _mp4(seed: int, n: int) -> bytes:
    import av
    import numpy as np

    clip, file = plan(seed, n)[2], BytesIO()
    pictures = {scene: np.asarray(paint(scene, clip.size)) for scene in set(clip.scenes)}
    with av.open(file, "w", format="mp4") as container:
        # Lossless, so that the frames don't depend on the encoder's version.
        options = {"qp": "0", "preset": "ultrafast", "threads": "1"}
        stream = container.add_stream("libx264", rate=RATE, options=options)
        stream.width, stream.height, stream.pix_fmt = SIDE, SIDE, "yuv420p"
        for scene in clip.scenes:
            frame = av.VideoFrame.from_ndarray(pictures[scene], format="rgb24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return file.getvalue()


def load(wanted: Wanted) -> Dataset:
    cases = tuple(_case(wanted.seed, n) for n in range(wanted.count or DEFAULT_ITEMS))
    return Dataset(cases=cases, source="eyechart", revision=VERSION, drawn=True)


def _case(seed: int, n: int) -> Case:
    task, right, clip = plan(seed, n)
    name = f"eyechart-video:{VERSION}/{seed}/{n}"
    item = Item(
        id=str(n),
        question=clip.question,
        options=clip.options,
        media=(Medium("video", name, partial(_mp4, seed, n), digest(name)),),
        groups={"task": (task,)},
    )
    where = f"eyechart-video, seed {seed}, item {n}"
    return Case(item=item, kind="choice", gold=(LETTERS[right],), where=where)
