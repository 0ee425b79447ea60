"""From a seed to cases, and from an image's name to its picture."""

import re
from functools import lru_cache, partial
from typing import Literal, get_args

from snellen.answers.box.cases import grounding_case
from snellen.benchmarks.builtin.eyechart.canvas import Canvas
from snellen.benchmarks.builtin.eyechart.finding import paint_search, plan_search
from snellen.benchmarks.builtin.eyechart.plan import POSITIONS, plan
from snellen.benchmarks.builtin.eyechart.puzzle import Puzzle
from snellen.benchmarks.builtin.eyechart.seeded import SeededRandom
from snellen.benchmarks.builtin.eyechart.things import COLOURS, KINDS
from snellen.benchmarks.builtin.eyechart.words import WORDS
from snellen.core.errors import BadImage, InputError, unknown_name
from snellen.core.image import Image
from snellen.core.item import LETTERS, Case, Dataset, Item

VERSION = "1"
"""Raise it with any change to an item or its picture: scores of two versions don't compare."""

Form = Literal["choice", "short", "search"]
_NAME = re.compile(r"eyechart:([^/]+)/(-?\d+)/(\d+)(/after|/search|)")


def draw(seed: int, count: int, *, form: Form = "choice") -> Dataset:
    """Return the first `count` items of `seed`. A picture is painted only when it is read."""
    if form not in get_args(Form):
        raise unknown_name("eyechart form", form, get_args(Form))
    if count < 0:
        raise InputError(f"eyechart can't draw {count} items: ask for 0 or more")
    cases = tuple(
        _search_case(seed, n) if form == "search" else _case(seed, n, form) for n in range(count)
    )
    return Dataset(cases=cases, source="eyechart", revision=VERSION, drawn=True)


def image_named(name: str) -> Image:
    """Return the image that a stored run calls `eyechart:VERSION/SEED/N`, perhaps with a suffix."""
    match = _NAME.fullmatch(name)
    if not match:
        raise BadImage(f"{name}: not of the form eyechart:VERSION/SEED/N")
    if match[1] != VERSION:
        raise BadImage(f"{name}: this Snellen draws eyechart version {VERSION}, not {match[1]}")
    seed, n, suffix = int(match[2]), int(match[3]), match[4]
    if suffix == "/after" and not puzzle(seed, n).second:
        raise BadImage(f"{name}: that item has only one picture")
    return _image(seed, n, suffix)


def puzzle(seed: int, n: int) -> Puzzle:
    planned = plan(seed, n)
    return planned.family.make_puzzle(planned.task, SeededRandom("facts", seed, n), planned.right)


def paint(seed: int, n: int, suffix: str = "") -> Canvas:
    if suffix == "/search":
        return paint_search(seed, n)
    planned, made = plan(seed, n), puzzle(seed, n)
    canvas = Canvas(planned.size, planned.cell)
    scene = made.second if suffix and made.second else made.scene
    scene.paint(canvas, SeededRandom("look", seed, n))
    return canvas


@lru_cache(maxsize=128)  # A picture is read once for its hash, and again to be sent.
def _png(seed: int, n: int, suffix: str) -> bytes:
    return paint(seed, n, suffix).png()


def _image(seed: int, n: int, suffix: str) -> Image:
    return Image(f"eyechart:{VERSION}/{seed}/{n}{suffix}", partial(_png, seed, n, suffix))


def _case(seed: int, n: int, form: Form) -> Case:
    planned, made = plan(seed, n), puzzle(seed, n)
    groups: dict[str, tuple[str, ...]] = {
        "family": (planned.family.name,),
        "task": (planned.task,),
        "size": (str(planned.size),),
    }
    if planned.task in planned.family.placed:
        groups["position"] = (POSITIONS[planned.cell],)
    question = made.question
    if form == "short" and made.needs_options:
        question = f"{question.removesuffix('?')}: {', '.join(made.options)}?"
    suffixes = ("", "/after") if made.second else ("",)
    item = Item(
        id=str(n),
        question=question,
        images=tuple(_image(seed, n, suffix) for suffix in suffixes),
        options=made.options if form == "choice" else (),
        groups=groups,
    )
    where = f"eyechart, seed {seed}, item {n}"
    if form == "choice":
        return Case(item=item, kind="choice", gold=(LETTERS[planned.right],), where=where)
    answer = made.options[planned.right]
    kind: str = "number" if answer.isdigit() else "text"
    variants = WORDS.synonyms.get(answer, ())
    if answer in KINDS:  # The colour wasn't asked for, so naming one does no harm.
        variants = tuple(f"{colour} {answer}" for colour in COLOURS)
    return Case(item=item, kind=kind, gold=(answer, *variants), where=where)


def _search_case(seed: int, n: int) -> Case:
    planned = plan_search(seed, n)
    name = f"{planned.sought.colour} {planned.sought.kind}"
    groups: dict[str, tuple[str, ...]] = {}
    if planned.box:
        groups = {"size": (str(planned.size),), "position": (POSITIONS[planned.cell],)}
    return grounding_case(
        id=str(n),
        image=_image(seed, n, "/search"),
        name=name,
        box=planned.box,
        description=f"The only {name} among many small objects in a park, "
        f"in the {POSITIONS[planned.cell]} of the picture.",
        groups=groups,
        where=f"eyechart-search, seed {seed}, item {n}",
    )
