"""Wimmelbench: find, box and describe an object in a crowded illustration, or say it is absent."""

from msgspec.structs import replace

from snellen.benchmarks.benchmark import Benchmark, Wanted, prompt
from snellen.benchmarks.grounding import GIOU_FOUND, GROUNDING, led_by
from snellen.benchmarks.wimmelbench.files import REPOSITORY, download, load_copy
from snellen.core.item import Dataset


def load(wanted: Wanted) -> Dataset:
    return load_copy(wanted.data) if wanted.data else download()


# The author gives the instructions as the system message, and the user's turn is the name alone.
_OFFICIAL = replace(
    led_by(GIOU_FOUND, GROUNDING),
    system=prompt("wimmelbench-system").open,
    prompt=prompt("wimmelbench"),
    max_tokens=1024,
)

WIMMELBENCH = Benchmark(
    name="wimmelbench",
    title="Find, box and describe objects in crowded illustrations",
    citation=REPOSITORY,
    load=load,
    protocols={"standard": GROUNDING, "official": _OFFICIAL},
)
