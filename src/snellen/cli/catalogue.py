"""The commands about benchmarks and what else can be named."""

import logging
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from cyclopts import Parameter

from snellen.cli.arguments import BAD_INPUT, DONE, Json, Models, NameOrFile, Store
from snellen.core.errors import InputError
from snellen.core.options import DEFAULT_STORE

Listing = Literal[
    "benchmarks",
    "suites",
    "runs",
    "models",
    "prompts",
    "parsers",
    "scorers",
    "rubrics",
    "treatments",
]


def check(
    benchmark: NameOrFile,
    /,
    *,
    data: Path | None = None,
    split: str | None = None,
    fetch_urls: bool = False,
    store: Annotated[
        Path | None, Parameter(show=False)
    ] = None,  # So that scripts may always pass it.
    json: Json = False,
) -> int:
    """List every bad row, broken image and duplicate of a benchmark's data.

    Example: snellen check items.csv

    Parameters
    ----------
    benchmark
        A built-in name, a data file or a TOML mapping.
    data
        A local copy of the benchmark's data.
    split
        The split of the data.
    fetch_urls
        Download the images that a data file names by URL.
    """
    from snellen.cli.output import say, say_json
    from snellen.core.options import Options
    from snellen.core.wording import count
    from snellen.planning.plan import Planner
    from snellen.planning.vetting import broken_images, duplicate_rows
    from snellen.running.evaluate import to_benchmark

    found = to_benchmark(benchmark)
    options = Options(data=data, split=split, fetch_urls=fetch_urls)
    dataset = Planner(found).unvetted(options)
    broken = broken_images(dataset.cases)
    sound = [case for case in dataset.cases if case.item.id not in broken]
    repeated = duplicate_rows(sound)
    problems = [*dataset.problems, *broken.values(), *repeated]
    faults = sum(problem.fatal for problem in problems)
    if json:
        counts = {"items": len(sound), "duplicates": len(repeated)}
        say_json({"benchmark": found.name, **counts, "problems": problems})
        return BAD_INPUT if faults else DONE
    if dataset.reading:
        say(dataset.reading)
    for problem in problems:
        say(f"{problem}" if problem.fatal else f"{problem} (a warning: the row stays in)")
    groups = list(dict.fromkeys(name for case in sound for name in case.item.groups))
    say(
        f"{found.name}: {count(len(sound), 'sound item')}, {count(faults, 'fault')}. "
        f"With images: {sum(bool(case.item.images) for case in sound):,}; "
        f"with options: {sum(bool(case.item.options) for case in sound):,}; "
        f"with an answer: {sum(bool(case.gold) for case in sound):,}. "
        f"Groups: {', '.join(groups) or 'none'}."
    )
    if repeated:
        say(f"{count(len(repeated), 'duplicate')}: identical requests count as one cluster.")
    return BAD_INPUT if faults else DONE


def list_names(
    what: Listing | None = None, /, *, store: Store = DEFAULT_STORE, json: Json = False
) -> int:
    """List benchmarks, stored runs, models, and the names that other flags take.

    Example: snellen list runs

    Parameters
    ----------
    what
        One kind (default: all of them).
    """
    from snellen.cli.listing import entries
    from snellen.cli.output import say, say_json, say_table

    listed = {kind: entries(kind, store) for kind in ([what] if what else get_args(Listing))}
    if json:
        say_json(listed)
        return DONE
    for position, (kind, rows) in enumerate(listed.items()):
        say("\n" * bool(position) + f"{kind.capitalize()}{'' if rows else ': none'}")
        if rows:
            say_table(list(rows[0]), [[_cell(value) for value in row.values()] for row in rows])
    return DONE


def _cell(value: Any) -> str:
    return ", ".join(value) if isinstance(value, list) else str(value)


def fetch(*benchmarks: str, models: Models = [], split: str | None = None) -> int:  # noqa: B006
    """Download data and models ahead, for machines without a network.

    Example: snellen fetch provision -m hf:HuggingFaceTB/SmolVLM-256M-Instruct

    Parameters
    ----------
    benchmarks
        Built-in names, suites or TOML mappings.
    split
        The split of the data.
    """
    from snellen.cli.output import say
    from snellen.running.fetch import fetch_all

    if not (benchmarks or models):
        raise InputError("name a benchmark, a suite or a model (-m) to fetch")
    status = DONE
    for name, outcome in fetch_all(benchmarks, models, split):
        if isinstance(outcome, InputError):
            logging.getLogger("snellen").warning("%s was not fetched: %s", name, outcome)
            status = BAD_INPUT
        else:
            say(f"{name}: {outcome}")
    return status
