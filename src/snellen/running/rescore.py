"""A stored run's replies, scored another way. Only a judge is ever called."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from snellen.answers.box.cases import sorts_of
from snellen.answers.registry import kind_versions
from snellen.benchmarks.benchmark import CIRCULAR, Benchmark
from snellen.benchmarks.catalogue import built_in_of, file_benchmark, find_benchmark
from snellen.benchmarks.grounding import protocols_for
from snellen.calls.callers import Callers
from snellen.calls.tally import Tally
from snellen.core.errors import InputError
from snellen.core.item import Case
from snellen.core.naming import Naming
from snellen.core.options import Execution, Options, given_flags
from snellen.core.protocol import TOLERANCES, Metric, Protocol, Rubric
from snellen.core.result import MISSING, Attempt, Result, RunHead
from snellen.datasets.own.mapping import Mapping, read_mapping
from snellen.planning.headline import with_chosen_headline
from snellen.planning.kinds import with_kinds
from snellen.planning.plan import judge_warnings
from snellen.planning.resolve import judged_as, named_protocol, scored_as
from snellen.planning.rotations import circular_metrics, holds_rotations
from snellen.results.figures import score_names
from snellen.results.run import Run
from snellen.running.correcting import corrected_by_file
from snellen.running.job import versions
from snellen.running.judge import Judge, absent_judge, warn_if_contestant
from snellen.running.models import to_judge
from snellen.running.observer import report_run
from snellen.running.unused_flags import (
    unused_tolerances,
    warn_of,
    warn_of_unused_in_judging,
    warn_of_unused_in_scoring,
)
from snellen.scoring.assess import Assessor
from snellen.scoring.headline import with_headline_named
from snellen.scoring.scorers.registry import Score
from snellen.store.lines import StoreError
from snellen.store.runs import write_run

log = logging.getLogger("snellen")

_JUDGING = ("judge", "judge_name", "judge_repeats", "rubric")


def rescore(run: Run, options: Options, execution: Execution) -> Run:
    """Return a new run. From `options.protocol`, only the way of scoring is used."""
    if options.metric and given_flags(options).keys() == {"metric"} and run.complete:
        return _with_metric(run, options.metric, execution)
    return _scored_again(run, options, execution)


def _scored_again(run: Run, options: Options, execution: Execution) -> Run:
    protocol, head, results = run.protocol, run.head, run.results
    model = to_judge(options, execution)
    if model and "rubric" in protocol.unknown:
        protocol = _unjudged(protocol, protocol.rubric, 1)
    if options.protocol:
        protocol = with_scoring_of(protocol, *_named(protocol, options.protocol), results)
    protocol, own_scorer = scored_as(protocol, options.parser, options.scorer)
    protocol, results = corrected_by_file(protocol, results, options.corrections)
    cases = [result.case for result in results]
    given = {name: getattr(options, name) for name in TOLERANCES}
    protocol = replace(protocol, **{k: float(v) for k, v in given.items() if v is not None})
    protocol = replace(protocol, kinds=kind_versions(cases, protocol))
    warn_of(options, unused_tolerances(cases, protocol))
    if model or options.rubric or options.judge_repeats:
        protocol = judged_as(protocol, options, model)
    if any(getattr(protocol, name) != getattr(run.protocol, name) for name in _JUDGING) or model:
        results = [
            Result(r.case, tuple(replace(a, verdicts=()) for a in r.attempts)) for r in results
        ]
    for warning in judge_warnings(protocol, [result.case for result in results]):
        log.warning("%s", warning)

    warn_of_unused_in_scoring(options, {result.case.kind for result in results})
    warn_of_unused_in_judging(execution, [model] if model else [])

    tally, stopped = Tally(time.time() if execution.fresh else None), None
    results = reassessed(results, protocol, own_scorer)
    protocol = _with_headline(protocol, options.metric, own_scorer, results)
    for call in (call for result in results for each in result.attempts for call in each.calls):
        tally.count(call, made=False)
    if model:
        warn_if_contestant(model.card, head.model)
    elif any(_awaits_verdict(attempt) for result in results for attempt in result.attempts):
        model = absent_judge(execution.store, protocol)
        stopped = "verdicts are missing. To ask for them, name a --judge."
    if model:
        judge = Judge(protocol, Callers(execution).of(model), tally)
        results = _judged(results, judge, Assessor(protocol, own_scorer))
        stopped = judge.stopped
    head = replace(
        tally.onto(_named_anew(head, execution)),
        protocol=protocol,
        started=time.time(),
        versions=versions(),
        fresh_since=head.fresh_since,
        unfinished=any(result.status in MISSING for result in results),
        stopped=stopped,
    )
    try:
        write_run(execution.store, head, results)
    except StoreError as error:
        if not tally.made:
            raise
        log.warning("%s", error)
    return report_run(Run(head, results))


def _named_anew(head: RunHead, execution: Execution) -> RunHead:
    """The new run has the old one's name and tags, unless the command gives others."""
    name = execution.name or (head.model_name if head.names else None)
    return Naming.now(name, execution.tag).onto(replace(head, names={}))


def _with_headline(
    protocol: Protocol, name: str | None, own_scorer: Score | None, results: Sequence[Result]
) -> Protocol:
    protocol = with_chosen_headline(protocol, None, own_scorer, [r.case for r in results])
    return with_headline_named(protocol, name, score_names(results)) if name else protocol


def _with_metric(run: Run, name: str, execution: Execution) -> Run:
    """Change only the headline. That needs neither the run's judge nor its user's scorer."""
    warn_of_unused_in_judging(execution, [])
    protocol = _with_headline(run.protocol, name, None, run.results)
    reused = run.head.made + run.head.reused
    head = _named_anew(run.head, execution)
    head = replace(head, protocol=protocol, started=time.time(), made=0, reused=reused)
    write_run(execution.store, head, run.results)
    return report_run(Run(head, run.results))


def reassessed(
    results: Sequence[Result], protocol: Protocol, own_scorer: Score | None = None
) -> list[Result]:
    assessor = Assessor(protocol, own_scorer)

    def anew(case: Case, old: Attempt) -> Attempt:
        new = assessor.assess(case, old.key, old.call, old.verdicts)
        if old.reading and new.reading and old.reading.description != new.reading.description:
            return assessor.assess(case, old.key, old.call)  # The verdicts are of another text.
        return new

    return assessor.with_guesses(
        [Result(r.case, tuple(anew(r.case, a) for a in r.attempts)) for r in results]
    )


def with_scoring_of(
    protocol: Protocol, benchmark: Benchmark, name: str, results: Sequence[Result]
) -> Protocol:
    benchmark = benchmark.of_split(protocol.data.split)
    sorts = sorts_of([result.case for result in results])
    if sorts - {"question"} and "standard" not in benchmark.protocols:
        # The file that had the boxes isn't at hand.
        benchmark = replace(benchmark, protocols=protocols_for(sorts))
    other = with_kinds(named_protocol(benchmark, name), [result.case for result in results])
    metrics = other.metrics
    if protocol.circular:
        metrics = circular_metrics(metrics)
    elif metrics == (Metric(),) and holds_rotations([result.case for result in results]):
        metrics = CIRCULAR
    protocol = replace(protocol, name=other.name, scorer=other.scorer, metrics=metrics)
    protocol = replace(protocol, **{name: getattr(other, name) for name in TOLERANCES})
    if other.rubric and not _grades_fit(protocol, other):
        if other.rubric != protocol.rubric:
            # Verdicts under another rubric are of no use: the judge must be named again.
            protocol = _unjudged(protocol, other.rubric, other.judge_repeats)
        protocol = replace(protocol, judge_repeats=other.judge_repeats)
    if (other.method == "generate") != (protocol.method == "generate"):
        log.warning(
            "%s uses the method %s, and these replies come from %s: only its metrics are taken",
            other.name,
            other.method,
            protocol.method,
        )
        return protocol
    if "prompt" not in protocol.unknown and other.prompt != protocol.prompt:
        log.warning("%s has another prompt: only its way of scoring is taken", other.name)
    return replace(protocol, parser=other.parser, guess=other.guess, guess_seed=other.guess_seed)


def _grades_fit(protocol: Protocol, other: Protocol) -> bool:
    """Return whether imported grades, which can't be remade, also fit the other rubric."""
    return "rubric" in protocol.unknown and all(
        getattr(protocol.rubric, name) == getattr(other.rubric, name)
        for name in ("verdict", "top", "items", "score")
    )


def _unjudged(protocol: Protocol, rubric: Rubric | None, repeats: int) -> Protocol:
    unknown = tuple(name for name in protocol.unknown if name != "rubric")
    return replace(
        protocol, rubric=rubric, judge=None, judge_name="", judge_repeats=repeats, unknown=unknown
    )


def _awaits_verdict(attempt: Attempt) -> bool:
    """Return whether the attempt has its reply and still needs a verdict."""
    return attempt.status == "pending" and attempt.call is not None


def _judged(results: Sequence[Result], judge: Judge, assessor: Assessor) -> list[Result]:
    waiting = [(r.case, a) for r in results for a in r.attempts if _awaits_verdict(a)]
    judged = iter(judge.ask_all(waiting, lambda c, a, v: assessor.assess(c, a.key, a.call, v)))
    return assessor.with_guesses(
        [
            Result(r.case, tuple(next(judged) if _awaits_verdict(a) else a for a in r.attempts))
            for r in results
        ]
    )


def _named(protocol: Protocol, name: str) -> tuple[Benchmark, str]:
    """A mapping's path stands for its standard protocol."""
    if _as_mapping(Path(name)):
        return find_benchmark(name), "standard"
    return benchmark_of(protocol, name), name


def benchmark_of(protocol: Protocol, wanted: str) -> Benchmark:
    """Return the benchmark that declares the protocols a stored run can be scored by."""
    if found := built_in_of(protocol):
        return found
    general = file_benchmark(Path(f"{protocol.benchmark}.none"))
    declared = _as_mapping(Path(protocol.data.mapping))
    if wanted not in ("standard", "official", *(declared.protocols if declared else ())):
        return general
    if mapping := _mapping_of(protocol):
        return find_benchmark(mapping)
    if protocol.data.mapping:
        raise InputError(
            f"the protocol {wanted} of this run is declared in {protocol.data.mapping}, which "
            "isn't here. Name your copy of that mapping with --protocol."
        )
    if not Path(protocol.data.source).suffix:
        log.warning("%s isn't at hand, so the general %s is taken", protocol.benchmark, wanted)
    return general


def _mapping_of(protocol: Protocol) -> Path | None:
    """Find the run's mapping: at its stored path, or else a nearby one for the same data."""
    data = protocol.data
    if data.mapping and Path(data.mapping).is_file():
        return Path(data.mapping)
    source = Path(data.source)
    for path in (*sorted(Path().glob("*.toml")), *sorted(source.parent.glob("*.toml"))):
        if (mapping := _as_mapping(path)) and protocol.benchmark in (mapping.name, path.name):
            file = Path(mapping.path or "").name
            same_data = data.source in mapping.source.ids or file == source.name
            if same_data and (data.mapping or protocol.benchmark != source.stem):
                return path
            if same_data and mapping.protocol:  # A run of the data file itself has this name too.
                log.warning(
                    "the [protocol] of %s isn't used. For it, pass --protocol %s", path, path
                )
    return None


def _as_mapping(path: Path) -> Mapping | None:
    with suppress(InputError):
        return read_mapping(path) if path.is_file() else None
    return None
