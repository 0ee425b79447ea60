"""Runs as a person reads them."""

import logging
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from snellen.cli.arguments import DONE, INCOMPLETE
from snellen.cli.output import say, say_json, say_table, shortened
from snellen.cli.sections import say_sections, sections_of
from snellen.core.result import LEFT_OUT, STATUSES
from snellen.core.wording import count, dollars, number, span
from snellen.results.cautions import cluster_notes, scored_of
from snellen.results.form import form_lines, ignored_form
from snellen.results.label_mass import label_mass, label_mass_lines
from snellen.results.provenance import provenance_lines
from snellen.results.run import Run, why_no_score
from snellen.results.suite_scores import SuiteScore

_MOST_GROUP_ROWS = 24
_MOST_ERRORS = 3
_NOUNS = {"all": "question", "mean-and-all": "pair"}


def report_runs(
    runs: Sequence[Run],
    as_json: bool,
    suites: Sequence[SuiteScore] = (),
    *,
    all_groups: bool = False,
    **more: Any,
) -> int:
    """Print the runs, and return the exit status that they call for."""
    warn_of_missing(runs)
    if as_json:
        for run in runs:
            for line in _remarks(run):
                if line.startswith("Warning: "):
                    logging.getLogger("snellen").warning("%s: %s", run.model, line[9:])
        say_json(
            {
                "runs": [run.to_dict() | dict(sections_of(run)) for run in runs],
                **({"suites": suites} if suites else {}),
                **more,
            }
        )
    else:
        for position, run in enumerate(runs):
            if position:
                say()
            _say_run(run)
            if not suites:
                _say_groups(run, all_groups)
                say_sections(run)
        if len(runs) > 1 and not suites:
            say()
            _say_runs(runs)
        for suite in suites:
            _say_suite(suite)
    complete = all(run.complete for run in runs) and all(suite.complete for suite in suites)
    return DONE if complete else INCOMPLETE


def figure_of(run: Run, name: str | None = None) -> tuple[str, str]:
    """A metric's value and interval; by default the headline's."""
    name = name or run.metric
    digits = next((each.digits for each in run.protocol.metrics if each.name == name), 1)
    return number(run.metrics[name], digits), span(run.intervals[name], digits)


def _say_runs(runs: Sequence[Run]) -> None:
    """A summary: each run's own lines have its protocol and count."""
    say_table(
        ("run", "benchmark", "model", "value", "95% interval", ""),
        [
            (
                run.id,
                run.benchmark,
                run.model,
                *figure_of(run),
                "" if run.complete else f"incomplete: {scored_of(run)}",
            )
            for run in runs
        ],
        right="...rr",
    )


def say_items(run: Run) -> None:
    say_table(
        ("id", "status", "score", "answer", "gold", "reply"),
        [
            (
                item["id"],
                item["status"],
                number(item["score"], 2),
                shortened(item["answer"], 24),
                shortened(" | ".join(item["gold"]), 24),
                shortened(item.get("error") or item["reply"] or _ranking(item), 70),
            )
            for item in run.items
        ],
        right="..r",
    )


def warn_of_missing(runs: Sequence[Run]) -> None:
    """Why items are missing, on standard error, whichever form the results take."""
    log = logging.getLogger("snellen")
    for model, why in dict.fromkeys((run.model, run.head.stopped) for run in runs):
        if why:
            log.warning("%s stopped: %s", model, why)
    failures = {
        (run.model, result.case.where or f"item {result.case.item.id}"): result.shown.error
        for run in runs
        for result in run.results
        if result.status == "failed"
    }
    first = {error: place for place, error in reversed(failures.items())}
    for error, times in Counter(failures.values()).most_common(_MOST_ERRORS):
        others = f" (and {times - 1} more)" if times > 1 else ""
        log.warning("%s failed on %s%s: %s", *first[error], others, error)
    if len(first) > _MOST_ERRORS:
        log.warning("%d items failed in all; `snellen show --items` lists them", len(failures))


def _say_run(run: Run) -> None:
    protocol = run.protocol
    say(f"{run.model} on {run.benchmark}")
    for line in _lines(run, run.to_dict()):
        say(f"  {line}")
    prompt = "unknown" if "prompt" in protocol.unknown else protocol.prompt.name
    how = [protocol.name, protocol.method, f"prompt {prompt}", f"parser {protocol.parser}"]
    say(f"  protocol {protocol.id} ({', '.join([*how, *protocol.treatments])}), run {run.id}")


def _lines(run: Run, summary: dict[str, Any]) -> Iterator[str]:
    counts = run.counts
    headline = run.estimate()
    if headline is None:
        yield f"no score: {why_no_score(run)}" if run.complete else "no score"
    else:
        cut = counts["truncated"] / max(1, counts["items"] - sum(counts[s] for s in LEFT_OUT))
        units = _NOUNS.get(run.protocol.metrics[0].units, "item")
        yield (
            f"{run.metric} {'  95% interval '.join(figure_of(run))}  "
            f"of {count(headline.units, units)}"
            + (f"  ({cut:.0%} truncated)" if cut >= 0.005 else "")
        )
    for name, value in list(run.metrics.items())[1:]:
        if value is not None:
            yield f"{name} {'  '.join(figure_of(run, name))}"
    yield ", ".join(f"{counts[status]:,} {status}" for status in STATUSES if counts[status])
    imported = bool(run.protocol.unknown)
    if counts["truncated"] and not imported:
        yield "A truncated reply hit the token limit before any answer: raise --max-tokens."
    yield from _remarks(run)
    if not run.complete:
        ends = [number(end, run.protocol.metrics[0].digits) for end in run.bounds or ()]
        reach = ends and f" the score lies between {' and '.join(ends)}."
        advice = "" if imported else " The same command again asks only for what is missing."
        yield f"Incomplete:{reach or ''}{advice}"
    if summary["guessed"]:
        yield f"{count(summary['guessed'], 'answer')} guessed at random, as this protocol does"
    if noise := summary["noise"]:
        yield (
            f"standard error over {noise['repeats']} repeats: {noise['sampling']:.2f} from "
            f"sampling, {noise['item']:.2f} from the items"
        )
    yield from _call_lines(run, summary)


def _remarks(run: Run) -> Iterator[str]:
    results, protocol = run.results, run.protocol
    yield from form_lines(ignored_form(results, protocol), protocol)
    yield from label_mass_lines(label_mass(results, protocol))
    yield from provenance_lines(run.head, results)
    yield from cluster_notes(run)


def _call_lines(run: Run, summary: dict[str, Any]) -> Iterator[str]:
    line = f"{count(run.calls['made'], 'call')} made, {run.calls['reused']:,} reused"
    if oldest := summary["oldest_reused"]:
        line += f" (up to {_age(time.time() - oldest)} old; --fresh asks again)"
    yield line
    if usage := summary["usage"]:
        line = f"{usage['input_tokens']:,} tokens in, {usage['output_tokens']:,} out"
        if usage["reasoning_tokens"]:
            line += f" ({usage['reasoning_tokens']:,} of them reasoning)"
        if not run.head.model.local:
            if latency := summary["latency"]:
                line += f", median {latency['median']:.2f} s a call"
            line += f", cost {dollars(run.cost)}"
        yield line
    if failed := summary.get("failed_tries"):
        tries = count(failed["count"], "failed try", "failed tries")
        yield f"the cost includes {dollars(failed['cost'])} for {tries}"
    if run.protocol.judge and run.protocol.rubric:
        cost = summary["judge_cost"]
        rubric = "unknown" if "rubric" in run.protocol.unknown else run.protocol.rubric.name
        line = f"judged by {run.protocol.judge_name}, rubric {rubric}"
        yield line if cost is None else f"{line}, cost {dollars(cost)}"
    for kind, times in summary["notes"].items():
        yield f"{kind}: {count(times, 'call')}"


def _say_groups(run: Run, everything: bool) -> None:
    rows, marked, digits = [], False, run.protocol.metrics[0].digits
    for column, groups in run.groups.items():
        if len(groups) > _MOST_GROUP_ROWS and not everything:
            say(f"  `snellen show {run.id}` has the {len(groups)} groups of {column}")
        elif 1 < len(groups) < run.counts["items"] and run.value is not None:
            for value, group in groups.items():
                marked |= group["few_answered"]
                figures = (
                    "refused" if group["refused"] else number(group["value"], digits),
                    "" if group["refused"] else span(group["interval"], digits),
                    _scored_in(group),
                )
                first = value == next(iter(groups))
                mark = "*" * group["few_answered"] + ("" if group["complete"] else " incomplete")
                rows.append((f"  {column}" * first, shortened(value, 48), *figures, mark))
    if rows:
        say()
        say_table(("", "", run.metric, "95% interval", "items", ""), rows, right="..rrr")
    if marked:
        say("  * the model answered half of the group's items or fewer")


def _scored_in(group: dict[str, Any]) -> str:
    scored, items = group["scored"], group["items"]
    return str(items) if scored == items else f"{scored} of {items}"


def _say_suite(suite: SuiteScore) -> None:
    say(f"\n{suite.model} on the suite {suite.name}, in percent")
    rows = [
        (
            title,
            number(cell.value),
            span(cell.interval),
            (cell.metric or "missing") + ("" if cell.complete else ", incomplete"),
        )
        for title, cell in suite.columns.items()
    ]
    for title, mean in suite.averages.items():
        note = f"mean of {mean.columns}"
        if mean.missing:
            note += f" of {mean.columns + len(mean.missing)}, without {', '.join(mean.missing)}"
        if mean.incomplete:
            note += f", incomplete: {', '.join(mean.incomplete)}"
        rows.append((title, number(mean.value), span(mean.interval), note))
    say_table(("", "value", "95% interval", "metric"), rows, right=".rr")
    for title, cell in suite.columns.items():
        if cell.missing:
            say(f"{title} is missing: {shortened(cell.missing, 200)}")
        for note in cell.notes:
            say(note)


def _ranking(item: dict[str, Any]) -> str:
    return "  ".join(number(each["logprob"], 2) for each in item.get("likelihoods", ()))


def _age(seconds: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return count(round(seconds / length), unit)
    return count(max(1, round(seconds)), "second")
