"""Snellen's own benchmark: charts, maps, pages and scenes drawn from the run's seed."""

from snellen.benchmarks.benchmark import Benchmark, Wanted
from snellen.benchmarks.eyechart import draw
from snellen.benchmarks.grounding import GROUNDING
from snellen.core.item import Dataset

DEFAULT_ITEMS = 400


def load(wanted: Wanted) -> Dataset:
    count = wanted.count or DEFAULT_ITEMS
    return draw(wanted.seed, count, form="short" if wanted.split == "short" else "choice")


EYECHART = Benchmark(
    name="eyechart",
    title="Charts, maps, pages and scenes drawn from a seed; needs no download",
    load=load,
    splits=("choice", "short"),
)

EYECHART_SEARCH = Benchmark(
    name="eyechart-search",
    title="Describe and box an object in a crowded scene drawn from a seed; needs no download",
    load=lambda wanted: draw(wanted.seed, wanted.count or DEFAULT_ITEMS, form="search"),
    protocols={"standard": GROUNDING},
)
