"""The commands that take in other tools' results, and write ours out."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from snellen.cli.arguments import DONE, Json, Store
from snellen.core.options import DEFAULT_STORE


def import_file(
    file: Path,
    /,
    *,
    benchmark: str,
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
        Results of VLMEvalKit, lmms-eval, MMMU, MME, LLaVA or SEED-Bench, or `id` and `reply`.
    benchmark
        A built-in name, a data file or a TOML mapping.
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
    from snellen.cli.run_text import report_runs
    from snellen.interchange.importing import import_run

    run = import_run(
        file, benchmark, store, data=data, name=name, protocol=protocol, parser=parser, split=split
    )
    return report_runs([run], json)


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
        Each a run's id or the start of it (default: the newest run).
    output
        The file to write (default: standard output).
    format
        By default the file's extension says which, and without a file it is jsonl.
    """
    from snellen.interchange.exporting import export_runs
    from snellen.running.stored import load_run

    export_runs([load_run(store, run) for run in runs or [None]], output, format)
    return DONE
