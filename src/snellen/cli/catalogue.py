"""The commands that check, list and download benchmarks and models."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import snellen
from snellen.cli.arguments import BAD_INPUT, Json, Models, NameOrFile, Store, Texts
from snellen.cli.output import print_result
from snellen.core.listing import Listing
from snellen.core.options import DEFAULT_STORE


def check(
    benchmark: NameOrFile,
    /,
    *,
    data: Path | None = None,
    split: str | None = None,
    fetch_urls: bool = False,
    against: Path | None = None,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    store: Store = DEFAULT_STORE,
    json: Json = False,
) -> int:
    """List a benchmark's bad rows, broken images and duplicates, and its leaks into training data.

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
    against
        A folder or data file of training data, to search for the pictures and questions.
    output
        With --against: write a corrections file that drops the items found there.
    """
    result = snellen.check(
        benchmark,
        data=data,
        split=split,
        fetch_urls=fetch_urls,
        against=against,
        output=output,
        store=store,
    )
    return print_result(result, json, BAD_INPUT)


def list_names(
    what: Listing | None = None,
    search: str = "",
    /,
    *,
    model: Annotated[Texts, Parameter(name=["--model", "-m"])] = None,
    benchmark: Texts = None,
    tag: Texts = None,
    store: Store = DEFAULT_STORE,
    json: Json = False,
) -> int:
    """List benchmarks, stored runs, models, and the names that other flags take.

    Example: snellen list benchmarks chart

    Parameters
    ----------
    what
        One kind (default: all of them).
    search
        Only the entries that hold each of these words.
    model
        Only the runs of this model, or of this pattern of names. May be repeated.
    benchmark
        Only the runs on this benchmark. May be repeated.
    tag
        Only the runs with this tag, KEY or KEY=VALUE. May be repeated.
    """
    result = snellen.list_names(
        what, search, store=store, model=model, benchmark=benchmark, tag=tag
    )
    return print_result(result, json)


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
    return print_result(snellen.fetch(benchmarks, models, split=split), False, BAD_INPUT)
