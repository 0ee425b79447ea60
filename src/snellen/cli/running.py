"""The commands that run benchmarks."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import snellen
from snellen.cli.arguments import (
    DEFAULT_EXECUTION,
    DEFAULT_OPTIONS,
    ExecutionFlags,
    Json,
    Models,
    NameOrFile,
    ProtocolFlags,
    given_keywords,
    keywords,
)
from snellen.cli.output import print_result, print_runs
from snellen.core.errors import InputError

DryRun = Annotated[
    bool, Parameter(help="Show the first prompt, the calls needed and their cost, and make none.")
]


def run(
    *benchmarks: NameOrFile,
    models: Models = [],  # noqa: B006
    config: Path | None = None,
    options: ProtocolFlags = DEFAULT_OPTIONS,
    execution: ExecutionFlags = DEFAULT_EXECUTION,
    until_decided: bool = False,
    baselines: bool = False,
    detail: bool = False,
    dry_run: DryRun = False,
    json: Json = False,
) -> int:
    """Evaluate models on benchmarks.

    Example: snellen run eyechart items.csv -m openai:gpt-4o --limit 100

    Parameters
    ----------
    benchmarks
        Built-in names, suites, data files or TOML mappings.
    config
        A TOML file of models, benchmarks, flags and outputs. Flags given here override it.
    until_decided
        With two models, stop as soon as the items so far show which is better.
    baselines
        With a team, also run each member alone and a plain vote, and compare.
    detail
        Print each run in full, with all of its groups, in place of one table.
    """
    if not (models or config):
        raise InputError("name a --model, as in `snellen run eyechart -m MODEL`, or a --config")
    switches = {"until_decided": until_decided, "baselines": baselines, "detail": detail}
    given = given_keywords(options, execution)
    given.update((name, True) for name in switches if switches[name])
    result = snellen.evaluate(benchmarks, models, config=config, dry_run=dry_run, **given)
    return print_runs(result, json)


def audit(
    benchmark: NameOrFile | None = None,
    /,
    *,
    models: Models = [],  # noqa: B006
    options: ProtocolFlags = DEFAULT_OPTIONS,
    execution: ExecutionFlags = DEFAULT_EXECUTION,
    also_prompt: Annotated[list[str] | None, Parameter(json_list=False)] = None,
    full: bool = False,
    preset: str | None = None,
    published: str | None = None,
    dry_run: DryRun = False,
    json: Json = False,
) -> int:
    """Run one benchmark under many reasonable protocols, and report what held.

    Without -m, score a stored run's replies under every parser and aggregation, with no call.

    Example: snellen audit eyechart -m openai:gpt-4o -m openai:gpt-4o-mini --limit 100

    Parameters
    ----------
    benchmark
        A built-in name, a data file or a TOML mapping. Without -m: a run, or a file of replies.
    published
        For a run: say which parser and aggregation give this figure, such as 41.67.
    also_prompt
        A template file or built-in prompt to add as a variant. May be repeated.
    full
        Run the whole grid, not one factor at a time.
    preset
        A fixed set of variants: mmo.
    """
    result = snellen.audit(
        benchmark,
        models,
        also_prompt=also_prompt,
        full=full,
        preset=preset,
        published=published,
        dry_run=dry_run,
        **keywords(options, execution),
    )
    return print_result(result, json)


def shift(
    benchmark: NameOrFile,
    /,
    *,
    models: Models,
    style: Annotated[list[str] | None, Parameter(json_list=False)] = None,
    spe: bool = False,
    editor: str | None = None,
    options: ProtocolFlags = DEFAULT_OPTIONS,
    execution: ExecutionFlags = DEFAULT_EXECUTION,
    dry_run: DryRun = False,
    json: Json = False,
) -> int:
    """Restyle a benchmark's images, and report each style's drop from the originals.

    Example: snellen shift eyechart -m openai:gpt-4o --style sketch --style thermal --limit 100

    Parameters
    ----------
    benchmark
        A built-in name, a data file or a TOML mapping.
    style
        One of `snellen list treatments` (default: every filter), or for an editor a file that
        holds an instruction. May be repeated.
    spe
        Also ask with Style Prompt Enhancement, and report its gain.
    editor
        An image-editing model, openai:NAME, that restyles in place of the local filters.
    """
    result = snellen.shift(
        benchmark,
        models,
        style=style,
        spe=spe,
        editor=editor,
        dry_run=dry_run,
        **keywords(options, execution),
    )
    return print_result(result, json)
