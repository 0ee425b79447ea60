"""The command that restyles a benchmark's images."""

import logging
from typing import Annotated

from cyclopts import Parameter

from snellen.cli.arguments import (
    DEFAULT_EXECUTION,
    DEFAULT_OPTIONS,
    DONE,
    INCOMPLETE,
    ExecutionFlags,
    Json,
    Models,
    NameOrFile,
    ProtocolFlags,
)
from snellen.cli.running import DryRun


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
    from snellen.cli.forecast_text import say_forecast
    from snellen.cli.output import say_json
    from snellen.cli.run_text import warn_of_missing
    from snellen.cli.shard_text import fill_shard
    from snellen.cli.styles_text import say_drops
    from snellen.core.wording import count
    from snellen.experiments.shift import plan_shift
    from snellen.experiments.shift_findings import drops
    from snellen.running.editing import edits_needed, make_edits
    from snellen.running.execute import execute

    if editor:
        execution.refuse_shard("an editor's work")
    plan = plan_shift(
        benchmark, models, options, execution, names=style or (), spe=spe, editor=editor
    )
    if plan.editor:
        edits = count(len(edits_needed(plan.jobs)), "edit")
        note = ". Neither they nor their pictures are in the forecast." * dry_run
        logging.getLogger("snellen").info("%s: %s to make%s", plan.editor.card.label, edits, note)
    if dry_run:
        say_forecast(plan.jobs, json)
        return DONE
    if plan.editor:
        make_edits(plan.editor, plan.jobs)
    if execution.shard:
        return fill_shard(plan.jobs, json)
    runs = execute(plan.jobs)
    shifted = list(zip(plan.settings.values(), runs, strict=True))
    found = drops(shifted)
    warn_of_missing(runs)
    if json:
        listed = [{**run.to_dict(), "style": each.style, "spe": each.spe} for each, run in shifted]
        say_json({"runs": listed, "models": found.models, "orders": found.orders})
    else:
        say_drops(found, runs[0], spe)
    return DONE if all(run.complete for run in runs) else INCOMPLETE
