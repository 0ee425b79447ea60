"""The built-in benchmark that needs no download: pictures and questions drawn from a seed."""

from snellen.benchmarks.benchmark import Wanted
from snellen.benchmarks.builtin.eyechart.items import VERSION, draw, image_named
from snellen.core.item import Dataset

__all__ = ["VERSION", "draw", "image_named"]

DEFAULT_ITEMS = 400


def load(wanted: Wanted) -> Dataset:
    count = wanted.count or DEFAULT_ITEMS
    return draw(wanted.seed, count, form="short" if wanted.split == "short" else "choice")


def load_search(wanted: Wanted) -> Dataset:
    return draw(wanted.seed, wanted.count or DEFAULT_ITEMS, form="search")
