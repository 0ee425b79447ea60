"""`--baselines`."""

from collections.abc import Sequence

from snellen.analysis.pairs import ALPHA
from snellen.analysis.tables import MISSING_ITEMS
from snellen.cli.arguments import INCOMPLETE
from snellen.cli.output import say, say_table
from snellen.cli.run_text import report_runs, warn_of_missing
from snellen.core.wording import dollars, number, p_value, span
from snellen.experiments.baselines import BaselinePlan, Baselines, Row, baselines
from snellen.running.evaluate import Evaluation


def report_baselines(plan: BaselinePlan, evaluation: Evaluation, as_json: bool) -> int:
    more = [evaluation.by_job[job] for job in plan.more_jobs]
    found = baselines(plan, evaluation.by_job)
    warn_of_missing(more)
    status = report_runs(evaluation.runs, as_json, evaluation.suites, baselines=found)
    if not as_json:
        for each in found:
            _say_baselines(each)
    return status if all(run.complete for run in more) else INCOMPLETE


def _say_baselines(found: Baselines) -> None:
    say(f"\n{found.team.model} against its baselines on {found.benchmark}")
    scores = (found.metric, "95% interval", "team's lead", "95% interval", "p")
    say_table(
        ("", *scores, "calls", "tokens in", "out", "cost", "s an item", "run"),
        [_cells(row) for row in (found.team, *found.baselines)],
        right=".rrrrrrrrrr",
    )
    say("The leads are paired, and p is corrected for the number of baselines.")
    if partial := [row for row in (found.team, *found.baselines) if not row.complete]:
        say(f"Items scored: {', '.join(f'{row.scored:,} for {row.name}' for row in partial)}.")
        say(MISSING_ITEMS)
    if any(row.blind for row in found.baselines):
        say("A blind member takes text only, and was run without the images.")
    for verdict, rows in _by_verdict(found.baselines).items():
        say(f"{verdict}: {', '.join(row.name for row in rows)}.")


def _cells(row: Row) -> tuple[str, ...]:
    lead = row.lead
    tokens = (row.input_tokens, row.output_tokens)
    return (
        row.name + " (blind)" * row.blind + ("" if row.complete else " (incomplete)"),
        number(row.value),
        span(row.interval),
        number(lead.difference, sign="+") if lead else "",
        span(lead.interval, sign="+") if lead else "",
        p_value(lead.p_corrected) if lead else "",
        f"{row.calls:,}",
        *("-" if each is None else f"{each:,}" for each in tokens),
        dollars(row.cost),
        number(row.seconds, 2),
        row.run,
    )


def _by_verdict(rows: Sequence[Row]) -> dict[str, list[Row]]:
    verdicts: dict[str, list[Row]] = {}
    for row in rows:
        if row.lead:
            side = "better" if row.lead.difference > 0 else "worse"
            clear = row.lead.p_corrected < ALPHA
            verdict = f"The team is {side} than" if clear else "These items can't tell it from"
            verdicts.setdefault(verdict, []).append(row)
    return verdicts
