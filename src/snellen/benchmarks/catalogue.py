"""Benchmarks by name or file. Built-in ones register through entry points, as anyone's do."""

import logging
from contextlib import suppress
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from snellen.asking.prompts import find_prompt
from snellen.benchmarks.benchmark import LMMS_EVAL, STANDARD, VLMEVALKIT, Benchmark, Wanted
from snellen.core.errors import InputError, unknown_name
from snellen.core.item import Dataset
from snellen.core.protocol import Data, Protocol
from snellen.datasets.formats.settings import to_protocol
from snellen.datasets.formats.text import read_toml

if TYPE_CHECKING:
    from snellen.datasets.row import Table

ANNOTATED = "benchmark.json"
"""The data file that `snellen annotate` keeps in a folder."""

_GROUP = "snellen.benchmarks"
_PEERS = {"lmms-eval": LMMS_EVAL, "vlmevalkit": VLMEVALKIT}


def benchmark_names() -> list[str]:
    return sorted(entry_points(group=_GROUP).names)


def find_benchmark(name: str | Path, also_known: tuple[str, ...] = ()) -> Benchmark:
    path = Path(name)
    # `Path("./mmmu")` loses its dot, but a Path that exists can only mean the user's own data.
    if not (path.suffix and path.is_file()) and not (isinstance(name, Path) and path.exists()):
        for entry in entry_points(group=_GROUP, name=str(name).lower()):
            benchmark: Benchmark = entry.load()
            return benchmark
    if path.is_file():
        return _from_mapping(path) if path.suffix.lower() == ".toml" else file_benchmark(path)
    if (path / ANNOTATED).is_file():
        return file_benchmark(path / ANNOTATED)
    if path.is_dir():
        raise InputError(f"{path} is a folder: name the data file in it")
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"{path}: no such file")
    raise unknown_name("benchmark", str(name), [*benchmark_names(), *also_known])


def built_in_of(protocol: Protocol) -> Benchmark | None:
    """The registered benchmark that a stored run is of, or None for the user's own data."""
    if protocol.data.mapping or protocol.benchmark not in benchmark_names():
        return None
    found = find_benchmark(protocol.benchmark)
    # Older runs of a user's `docvqa.csv` bear the name `docvqa`, but none of its splits.
    namesake = protocol.data.source and found.splits and protocol.data.split not in found.splits
    return None if namesake else found


def warn_of_namesake(benchmark: Benchmark) -> None:
    """A registered name wins over a folder or file of that name, which the user may have meant."""
    here = [each.name for each in Path().glob("*") if each.name.lower() == benchmark.name]
    if here and benchmark.name in benchmark_names():
        logging.getLogger("snellen").warning(
            "the built-in benchmark %s is used, not ./%s. If that is your own data, write it "
            "with the ./ in front; if it is a copy of the benchmark, pass it with --data.",
            benchmark.name,
            here[0],
        )


def file_benchmark(path: Path) -> Benchmark:
    """The file is read here, once, since its protocols depend on whether it has boxes."""
    from snellen.datasets.own.coco import is_coco, load_coco
    from snellen.datasets.own.table import load_table, read_table, sorts_of_rows

    name = _name_of(path)
    if is_coco(path):
        return Benchmark(
            name=name,
            load=lambda wanted: load_coco(path, wanted.data),
            protocols=_protocols({"present"}),
        )
    table_at, sorts = cache(read_table), set[str]()
    with suppress(InputError):  # It is raised again if the data is wanted.
        sorts = sorts_of_rows(table_at(path))

    def load(wanted: Wanted) -> Dataset:
        return load_table(table_at(wanted.data or path), fetch_urls=wanted.fetch_urls)

    return Benchmark(name=name, load=load, protocols=_protocols(sorts))


def table_benchmark(table: "Table") -> Benchmark:
    """Return a benchmark of rows that are in memory. It is named after the table's source."""
    from snellen.datasets.own.table import load_table, sorts_of_rows

    name = _own_name(table.source, Path(table.source))

    def load(wanted: Wanted) -> Dataset:
        if wanted.data:
            raise InputError(f"{name} is given in memory: leave out data=")
        dataset = load_table(table, fetch_urls=wanted.fetch_urls)
        return replace(dataset, source=f"{name} (in memory)")

    return Benchmark(name=name, load=load, protocols=_protocols(sorts_of_rows(table)))


def _name_of(path: Path) -> str:
    """Every annotated folder's file has the same name, so it goes by the folder's."""
    if path.name != ANNOTATED:
        return _own_name(path.stem, path)
    folder = path.resolve().parent.name
    return path.stem if folder in ("", *benchmark_names()) else folder


def _own_name(name: str, path: Path) -> str:
    """A registered benchmark's name would bring its scoring, citation and submission along."""
    if name not in benchmark_names():
        return name
    return path.name if path.name != name else f"./{name}"


def _protocols(sorts: set[str]) -> dict[str, Protocol]:
    if sorts <= {"question"}:
        return _PEERS
    from snellen.benchmarks.grounding import protocols_for

    return protocols_for(sorts)


def _from_mapping(path: Path) -> Benchmark:
    from snellen.datasets.grounding import sorts_of
    from snellen.datasets.own.mapping import read_mapping

    mapping = read_mapping(path)
    fields = dict(mapping.protocol)
    sorts = {"present"} if mapping.columns.box else set()
    if sorts:
        with suppress(InputError):
            sorts = sorts_of(mapping.load().cases) or sorts
    protocols = _protocols(sorts)
    standard = protocols.get("standard", STANDARD)
    prompt = standard.prompt
    if isinstance(fields.get("prompt"), str):
        name = fields.pop("prompt")
        beside = path.parent / name
        prompt = find_prompt(beside if beside.is_file() else name, prompt)
    defaults = msgspec.to_builtins(replace(standard, prompt=prompt))
    protocol = to_protocol(f"{path}, [protocol]", defaults | fields)
    split = mapping.split if "split" in map(str.lower, read_toml(path)) else None
    protocol = replace(protocol, data=Data(split=split, mapping=str(path.absolute())))
    return Benchmark(
        name=_own_name(mapping.name, path),
        load=lambda wanted: mapping.load(wanted.data, wanted.split, wanted.fetch_urls),
        protocols={**protocols, "standard": protocol},
    )
