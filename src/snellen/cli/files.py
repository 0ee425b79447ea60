"""The commands that read results from files, or write runs to files."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import snellen
from snellen.cli.arguments import DONE, Json, Store
from snellen.cli.output import print_file, print_result, print_runs
from snellen.core.options import DEFAULT_STORE


def import_file(
    file: Path,
    /,
    *,
    benchmark: str | None = None,
    data: Path | None = None,
    name: str | None = None,
    protocol: str | None = None,
    parser: str | None = None,
    split: str | None = None,
    store: Store = DEFAULT_STORE,
    json: Json = False,
) -> int:
    """Score replies that another tool recorded, as a run.

    Example: snellen import llava_MMStar.xlsx --benchmark mmstar

    Parameters
    ----------
    file
        Results of VLMEvalKit, lmms-eval, Inspect, EvalScope or a benchmark's own code, or any
        table of replies. It may be gzipped.
    benchmark
        A built-in name, a data file or a TOML mapping (default: the benchmark that the file
        names, or else its own questions and answers).
    data
        The questions or answers: the benchmark's data, an answer key, or another result file.
    name
        The model's name (default: what the file says).
    protocol
        Take this protocol's parser, scorer and metrics (default: an export's own, or standard).
    parser
        How replies are read (see `snellen list parsers`).
    split
        The split that was asked. Of a file that holds several, only this one is taken.
    """
    result = snellen.import_run(
        file,
        benchmark,
        data=data,
        name=name,
        protocol=protocol,
        parser=parser,
        split=split,
        store=store,
    )
    return print_runs(result, json)


def export(
    *runs: str,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    format: Literal["csv", "xlsx", "parquet", "jsonl", "submission", "protocol"] | None = None,
    store: Store = DEFAULT_STORE,
) -> int:
    """Write runs' items as a table, a benchmark's submission file, or a run's protocol.

    Example: snellen export 3fa1 -o items.csv

    Parameters
    ----------
    runs
        Models' names, patterns of names, or runs' ids (default: the newest run).
    output
        The file to write (default: standard output).
    format
        By default the file's extension says which, and without a file it is jsonl.
    """
    result = snellen.export(*runs, output=output, format=format, store=store)
    if output is None:
        print_file(result.text)
    return DONE


def report(
    *runs: str,
    output: Annotated[Path, Parameter(name=["--output", "-o"])] = Path("report.html"),
    figures: Path | None = None,
    metric: str | None = None,
    store: Store = DEFAULT_STORE,
) -> int:
    """Write runs' scores, figures, protocols and items as one HTML file that opens offline.

    Example: snellen report 3fa1 9c07 -o report.html

    Parameters
    ----------
    runs
        Models' names, patterns of names, or runs' ids (default: every run in the store).
    output
        The file to write (default: report.html).
    figures
        A folder in which to save each figure too, as SVG and PNG.
    metric
        The metric to rank by (default: each run's headline).
    """
    result = snellen.report(*runs, output=output, figures=figures, metric=metric, store=store)
    return print_result(result, False)
