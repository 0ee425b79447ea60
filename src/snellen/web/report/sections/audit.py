"""What an audit found: the spread over protocols, the blind baseline and the position bias."""

from collections.abc import Iterator

from msgspec.structs import replace

from snellen.core.wording import count, number, span
from snellen.experiments.audit_findings import Findings, ModelFindings, findings
from snellen.results.run import Run
from snellen.views.sentences import conclusions
from snellen.web.report import plots
from snellen.web.report.arrangement import Arrangement, source_of
from snellen.web.report.audits import Audit
from snellen.web.report.blocks import Block, Chart, Table
from snellen.web.report.names import Names, Series
from snellen.web.report.sections.leaderboard import incomplete, not_answered, statuses

_ByModel = dict[Series, dict[str, Run]]
_GREY = 6


def audits(report: Arrangement) -> Iterator[Block]:
    for audit in report.audits:
        runs: _ByModel = {}
        for variant, run in audit:
            runs.setdefault(report.names[run], {})[variant.name] = run
        found = findings(audit)
        models = dict(zip(runs, found.models, strict=True))
        yield Block(
            title=audit[0][1].benchmark,
            source=source_of([run for _, run in audit]),
            notices=list(incomplete([run for _, run in audit])),
            findings=conclusions(_with_short_names(found, models)),
            charts=[
                *_spread(audit, runs, found),
                *_blind(audit, runs, models, report.names),
                *_positions(models),
                *_statuses(runs),
            ],
            details=[("Every variant", _table(audit, report.names))],
        )


def _with_short_names(found: Findings, models: dict[Series, ModelFindings]) -> Findings:
    short = {each.model: series.name for series, each in models.items()}
    return replace(
        found,
        models=[replace(each, model=short[each.model]) for each in found.models],
        orders=[
            replace(each, a=short[each.a], b=short[each.b], winner=short.get(each.winner or ""))
            for each in found.orders
        ],
    )


def _score(run: Run | None) -> plots.Point | None:
    return plots.point(run.value, run.interval) if run else None


def _spread(audit: Audit, runs: _ByModel, found: Findings) -> Iterator[Chart]:
    factors = {variant.name: variant.factor for variant, _ in audit if variant.in_range}
    if len(factors) < 2:
        return
    metric = audit[0][1].protocol.metrics[0]
    chance = found.baselines.chance if found.baselines else None
    rows = {
        name: name if f in ("base", "several") else f"{f}: {name}" for name, f in factors.items()
    }
    partial = {name for each in found.models for name in each.incomplete}
    figure = plots.dots(
        [f"{row} (incomplete)" if name in partial else row for name, row in rows.items()],
        {series: [_score(own.get(name)) for name in factors] for series, own in runs.items()},
        metric.name,
        digits=metric.digits,
        line=("chance", chance) if chance and metric.name == "accuracy" else None,
    )
    caption = "Only the way of asking, or of reading the reply, changes."
    if not any(each.incomplete for each in found.models):
        caption = f"The same items throughout. {caption}"
    yield Chart("Spread over protocols", figure, caption)


def _blind(
    audit: Audit, runs: _ByModel, models: dict[Series, ModelFindings], names: Names
) -> Iterator[Chart]:
    twins = {(names[run], variant.seeing): run for variant, run in audit}
    pairs = [(series, name) for series, each in models.items() for name in each.blind]
    if not pairs:
        return
    several, metric = len(models) > 1, audit[0][1].protocol.metrics[0]
    points = {
        Series("with the image", 0): [_score(runs[series][name]) for series, name in pairs],
        Series("blind", _GREY): [_score(twins[pair]) for pair in pairs],
    }
    rows = [f"{series.name}: " * several + name for series, name in pairs]
    figure = plots.bars(rows, points, metric.name, digits=metric.digits)
    yield Chart("Blind baseline", figure, "What a model scores without the image is not sight.")


def _positions(models: dict[Series, ModelFindings]) -> Iterator[Chart]:
    rotations = {
        s: each.rotation for s, each in models.items() if each.rotation and each.rotation.picked
    }
    if not rotations:
        return
    unbiased = max((each.unbiased for each in rotations.values()), key=len)
    picked = {s.name: each.picked for s, each in rotations.items()} | {"with no bias": unbiased}
    counts = {
        Series(letter, n): [each.get(letter, 0.0) for each in picked.values()]
        for n, letter in enumerate(unbiased)
    }
    questions = count(max(each.questions for each in rotations.values()), "question")
    caption = f"The positions picked when the options of {questions} take every position in turn."
    yield Chart("Position bias", plots.shares(list(picked), counts, "% of the answers"), caption)


def _statuses(runs: _ByModel) -> Iterator[Chart]:
    for series, own in runs.items():
        yield statuses("Statuses by variant" + f": {series.name}" * (len(runs) > 1), own)


def _table(audit: Audit, names: Names) -> Table:
    digits = audit[0][1].protocol.metrics[0].digits
    rows = [
        (
            *(names[run].name, variant.factor, variant.name),
            *(number(run.value, digits), span(run.interval, digits)),
            not_answered(run) if run.complete else f"incomplete: {not_answered(run)}",
            run.protocol.id,
        )
        for variant, run in audit
    ]
    header = ("Model", "Factor", "Variant", "Score", "95% interval", "Not answered", "Protocol")
    return Table(header, rows, "t.tbr..")
