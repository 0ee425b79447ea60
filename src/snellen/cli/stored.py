"""The commands that work on stored runs."""

import logging
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter
from msgspec.structs import asdict

from snellen.cli.arguments import DEFAULT_EXECUTION, DONE, INCOMPLETE, ExecutionFlags, Json, Store
from snellen.core.errors import InputError
from snellen.core.options import DEFAULT_STORE, Options


def show(
    run: str | None = None,
    /,
    *,
    items: bool = False,
    methods: bool = False,
    common: str | None = None,
    store: Store = DEFAULT_STORE,
    json: Json = False,
) -> int:
    """Show a run's scores, or its items.

    Example: snellen show 3fa1 --items

    Parameters
    ----------
    run
        A run's id or the start of it (default: the newest run).
    items
        A line for each item, with its reply and any reflection.
    methods
        A paragraph for a paper that says how the score was made.
    common
        A run that stands for common photos: show each style's drop from it.
    """
    from snellen.cli.output import say, say_json
    from snellen.cli.reflection_text import say_reflections
    from snellen.cli.run_text import report_runs, say_items
    from snellen.running.stored import load_run
    from snellen.store.reflections import reflections_of

    if items + methods + bool(common) > 1:
        raise InputError("--items, --methods and --common each print something else: pick one")
    found = load_run(store, run)
    if methods:
        from snellen.analysis.methods import methods as paragraph_of

        if json:
            report_runs([found], json, methods=paragraph_of(found))
        else:
            say(paragraph_of(found))
    elif items and json:
        reflections = reflections_of(store, found.id)
        for item in found.items:
            more = {"reflection": reflections[item["id"]]} if item["id"] in reflections else {}
            say_json(item | more, indent=None)
    elif items:
        say_items(found)
        say_reflections(found, reflections_of(store, found.id).values())
    elif common:
        from snellen.analysis.styles import drops_from
        from snellen.cli.styles_text import say_common

        baseline = load_run(store, common)
        drops = drops_from(baseline, found)
        report_runs([found], json, common={"run": baseline.id, "paired": False, **asdict(drops)})
        if not json:
            say_common(drops, baseline)
    else:
        report_runs([found], json, all_groups=True)
    return DONE


def score(
    run: str,
    /,
    *,
    protocol: str | None = None,
    parser: str | None = None,
    scorer: str | None = None,
    judge: str | None = None,
    rubric: str | None = None,
    judge_repeats: int | None = None,
    execution: ExecutionFlags = DEFAULT_EXECUTION,
    json: Json = False,
) -> int:
    """Score a run's replies another way, as a new run.

    Example: snellen score 3fa1 --parser strict

    Parameters
    ----------
    run
        A run's id or the start of it.
    protocol
        Take the parser, scorer and metrics of this protocol, protocol file or mapping.
    parser
        How replies are read (see `snellen list parsers`).
    scorer
        How an answer is marked (see `snellen list scorers`), or py:module:function.
    judge
        A model that grades open answers.
    rubric
        What the judge is asked (see `snellen list rubrics`), or a rubric file.
    judge_repeats
        Have each reply judged this many times.
    """
    from snellen.cli.run_text import report_runs
    from snellen.running.rescore import rescore
    from snellen.running.stored import load_run

    execution.refuse_shard("score")
    options = Options(
        protocol=protocol,
        parser=parser,
        scorer=scorer,
        judge=judge,
        rubric=rubric,
        judge_repeats=judge_repeats,
    )
    return report_runs([rescore(load_run(execution.store, run), options, execution)], json)


def reflect(
    run: str,
    /,
    *,
    model: Annotated[str | None, Parameter(name=["--model", "-m"])] = None,
    judge: str | None = None,
    data: Path | None = None,
    max_tokens: int | None = None,
    execution: ExecutionFlags = DEFAULT_EXECUTION,
    json: Json = False,
) -> int:
    """Tell a model the answer to each item that it got wrong, and ask why. No score changes.

    Example: snellen reflect 3fa1 -m openai:gpt-4o-mini --judge openai:gpt-4o

    Parameters
    ----------
    run
        A run's id or the start of it.
    model
        The run's model, as it was given to `snellen run` (default: its label).
    judge
        A model that sorts each reflection: it explains, repeats or disputes.
    data
        The run's data, if its images are no longer where they were.
    max_tokens
        The token limit of a reflection (default: the run's, or 256 after ranking).
    """
    from snellen.cli.output import say_json
    from snellen.cli.reflection_text import say_reflected
    from snellen.experiments.reflect import reflect as reflect_on
    from snellen.running.stored import load_run

    execution.refuse_shard("reflect")
    options = Options(judge=judge, data=data, max_tokens=max_tokens)
    stored = load_run(execution.store, run)
    found = reflect_on(stored, model, options, execution)
    if json:
        say_json(found)
    else:
        say_reflected(stored, found)
    return DONE if found.complete else INCOMPLETE


def compare(
    *runs: str,
    vary: Annotated[list[str] | None, Parameter(json_list=False)] = None,
    format: Literal["text", "json", "csv", "markdown", "latex"] = "text",
    store: Store = DEFAULT_STORE,
    json: Json = False,
) -> int:
    """Compare two runs item by item, or rank many.

    Example: snellen compare 3fa1 9c07 --vary prompt

    Parameters
    ----------
    runs
        The runs' ids, or the start of each.
    vary
        A field of the protocol that may differ, such as prompt, parser, method or items;
        "protocol" allows all. May be repeated.
    format
        Of the leaderboard.
    """
    from snellen.analysis import compare, tables
    from snellen.cli.comparison_text import say_comparison
    from snellen.cli.output import say, say_json
    from snellen.interchange.spreadsheets import to_csv
    from snellen.running.stored import load_run

    if json and format not in ("text", "json"):
        logging.getLogger("snellen").warning("--format has no effect: --json is printed instead")
    comparison = compare.compare([load_run(store, run) for run in runs], vary or ())
    match "json" if json else format:
        case "json":
            say_json(comparison)
        case "csv":
            say("\n".join(to_csv(tables.records(comparison.leaderboard)).split("\r\n")[:-1]))
        case "markdown":
            say(tables.markdown(comparison.leaderboard))
        case "latex":
            say(tables.latex(comparison.leaderboard))
        case _:
            say_comparison(comparison)
    return DONE
