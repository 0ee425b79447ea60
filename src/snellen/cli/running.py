"""The commands that call models. Like all commands, they import their work when they run."""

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
from snellen.core.errors import InputError

DryRun = Annotated[
    bool, Parameter(help="Show the first prompt, the calls needed and their cost, and make none.")
]


def run(
    *benchmarks: NameOrFile,
    models: Models,
    options: ProtocolFlags = DEFAULT_OPTIONS,
    execution: ExecutionFlags = DEFAULT_EXECUTION,
    until_decided: bool = False,
    baselines: bool = False,
    dry_run: DryRun = False,
    json: Json = False,
) -> int:
    """Evaluate models on benchmarks.

    Example: snellen run eyechart items.csv -m openai:gpt-4o --limit 100

    Parameters
    ----------
    benchmarks
        Built-in names, suites, data files or TOML mappings.
    until_decided
        With two models, stop as soon as the items so far show which is better.
    baselines
        With a team, also run each member alone and a plain vote, and compare.
    """
    from snellen.cli.run_text import report_runs
    from snellen.cli.shard_text import fill_shard
    from snellen.running.evaluate import evaluate, prepare

    if baselines and until_decided:
        raise InputError("--baselines needs the same items for all: leave out --until-decided")
    if until_decided and (execution.shard or execution.workers or execution.ray):
        raise InputError("--until-decided runs in one process: leave out --shard, --workers, --ray")
    agenda = prepare(benchmarks, models, options, execution, shuffled=until_decided)
    rivals = None
    if baselines:
        from snellen.experiments.baselines import plan_baselines

        rivals = plan_baselines(agenda.jobs)
    if dry_run:
        from snellen.cli.forecast_text import say_forecast

        say_forecast(agenda.jobs + (rivals.more_jobs if rivals else []), json)
        return DONE
    if execution.shard:
        return fill_shard(agenda.jobs + (rivals.more_jobs if rivals else []), json)
    if until_decided:
        from snellen.cli.comparison_text import report_decision
        from snellen.experiments import sequential

        return report_decision(sequential.until_decided(agenda, execution), agenda, json)
    if rivals:
        from snellen.cli.baselines_text import report_baselines

        return report_baselines(rivals, evaluate(agenda, rivals.more_jobs), json)
    evaluation = evaluate(agenda)
    status = report_runs(evaluation.runs, json, evaluation.suites)
    if len(agenda.labels) > 1 and not json:
        from snellen.cli.comparison_text import say_differences

        say_differences(evaluation.runs)
    return status


def audit(
    benchmark: NameOrFile | None = None,
    /,
    *,
    models: Models,
    options: ProtocolFlags = DEFAULT_OPTIONS,
    execution: ExecutionFlags = DEFAULT_EXECUTION,
    also_prompt: Annotated[list[str] | None, Parameter(json_list=False)] = None,
    full: bool = False,
    preset: str | None = None,
    dry_run: DryRun = False,
    json: Json = False,
) -> int:
    """Run one benchmark under many reasonable protocols, and report what held.

    Example: snellen audit eyechart -m openai:gpt-4o -m openai:gpt-4o-mini --limit 100

    Parameters
    ----------
    benchmark
        A built-in name, a data file or a TOML mapping.
    also_prompt
        A template file or built-in prompt to add as a variant. May be repeated.
    full
        Run the whole grid, not one factor at a time.
    preset
        A fixed set of variants: mmo.
    """
    import msgspec

    from snellen.cli.audit_text import say_audit
    from snellen.cli.forecast_text import say_forecast
    from snellen.cli.output import say_json
    from snellen.cli.run_text import warn_of_missing
    from snellen.cli.shard_text import fill_shard
    from snellen.experiments.audit import plan_audit
    from snellen.experiments.audit_findings import findings
    from snellen.running.execute import execute
    from snellen.views.sentences import conclusions

    plan = plan_audit(
        benchmark,
        models,
        options,
        execution,
        preset=preset,
        own_prompts=also_prompt or (),
        full=full,
    )
    logging.getLogger("snellen").info("%s", plan.announcement())
    if dry_run:
        say_forecast(plan.jobs, json)
        return DONE
    if execution.shard:
        return fill_shard(plan.jobs, json)
    runs = execute(plan.jobs)
    audited = list(zip(plan.variants.values(), runs, strict=True))
    found = findings(audited)
    warn_of_missing(runs)
    if json:
        listed = [
            {**run.to_dict(), "variant": each.name, "factor": each.factor, "flags": each.flags}
            for each, run in audited
        ]
        more = {"skipped": plan.skipped, "conclusions": conclusions(found)}
        say_json({"runs": listed, **msgspec.structs.asdict(found), **more})
    else:
        say_audit(audited, found, plan.skipped)
    return DONE if all(run.complete for run in runs) else INCOMPLETE
