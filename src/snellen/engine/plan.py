"""A plan is a finished protocol with its items: all of a run that no model has a part in."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from snellen.asking.circular import rotations
from snellen.asking.render import check_slots, slots_of
from snellen.asking.requests import can_ask
from snellen.asking.sample import seeded_order, take, units_of
from snellen.asking.treatments import treatment_warnings, with_versions
from snellen.benchmarks.benchmark import CIRCULAR, Benchmark, Wanted
from snellen.core.errors import InputError, unknown_name
from snellen.core.hashing import digest
from snellen.core.item import Case, Dataset
from snellen.core.model import Model
from snellen.core.protocol import Data, Metric, Protocol, where_text
from snellen.core.wording import count
from snellen.datasets.absent import with_absent
from snellen.engine.examples import Questions, choose_examples
from snellen.engine.options import Options
from snellen.engine.resolve import resolve
from snellen.engine.vetting import vetted
from snellen.engine.where import kept_by, matches, read_where
from snellen.parsing.conventions import find_convention
from snellen.scoring.scorers import Score
from snellen.scoring.verdicts import covers

_FIRST_DRAW = 2000


class Plan(Struct, frozen=True, kw_only=True):
    protocol: Protocol
    cases: tuple[Case, ...]
    examples: tuple[Case, ...] = ()
    own_scorer: Score | None = None
    judge: Model | None = None
    box: str | None = None
    """The box convention of a model that declares none."""
    drawn: bool = False
    warnings: tuple[str, ...] = ()

    def narrowed(self, cases: Sequence[Case]) -> "Plan":
        """The same plan for other cases, which its protocol then names."""
        data = replace(
            self.protocol.data, fingerprint=fingerprint(cases, self.drawn), items=len(cases)
        )
        return replace(self, protocol=replace(self.protocol, data=data), cases=tuple(cases))


class Chosen(Struct, frozen=True):
    cases: list[Case]
    """To score, in the order of the data."""
    examples: list[Case]
    warnings: tuple[str, ...]


class Planner:
    """Makes the plans of one benchmark, and reads its data once for all of them."""

    def __init__(self, benchmark: Benchmark, judge: Model | None = None) -> None:
        self._judge = judge
        self.benchmark = benchmark
        self._loaded: dict[tuple[Wanted, bool], tuple[Dataset, tuple[str, ...]]] = {}

    def plan(self, options: Options) -> Plan:
        protocol, own_scorer = resolve(self.benchmark, options, self._judge)
        if protocol.editor:
            raise InputError(
                f"this protocol's images were restyled by {protocol.editor}: "
                "run it with `snellen shift --editor`"
            )
        protocol = replace(protocol, treatments=with_versions(protocol.treatments))
        wanted = self.wanted(protocol, options)
        dataset, warnings = self._load(wanted, protocol.skip_bad)
        if options.where or protocol.where:
            known = self._all_items(wanted, protocol).cases
            protocol = replace(protocol, where=read_where(options.where, protocol.where, known))
        chosen = self._choose(wanted, protocol)
        cases, examples, warnings = chosen.cases, chosen.examples, warnings + chosen.warnings
        askable = [case for case in cases if can_ask(case.item, protocol)]
        if not askable:
            raise InputError(
                f"{self.benchmark.name}: the method {protocol.method} needs items with options"
            )
        if left := len(cases) - len(askable):
            warnings += (f"{left} items are left out: {protocol.method} needs text options",)
        protocol, cases = _with_rotations(protocol, askable)
        declared = self.benchmark.all_protocols.values()
        optional = [slot for each in declared for slot in slots_of(each.prompt)]
        check_slots(protocol.prompt, (case.item for case in cases), optional)
        warnings += judge_warnings(protocol, cases) + treatment_warnings(protocol.treatments, cases)
        stated = protocol.data.fingerprint
        protocol = replace(
            protocol,
            data=Data(split=wanted.split, source=dataset.source, revision=dataset.revision),
            examples=fingerprint(examples, dataset.drawn) if examples else None,
        )
        plan = Plan(
            protocol=protocol,
            cases=(),
            examples=tuple(examples),
            own_scorer=own_scorer,
            judge=self._judge,
            box=options.box and find_convention(options.box).name,
            drawn=dataset.drawn,
            warnings=warnings,
        ).narrowed(cases)
        if stated not in ("", plan.protocol.data.fingerprint):
            changed = f"these aren't the items that {options.protocol} names, so its id changes"
            return replace(plan, warnings=(*warnings, changed))
        return plan

    def cases_again(self, protocol: Protocol, data: Path | None) -> tuple[list[Case], list[Case]]:
        """The cases, before any rotation, and the examples that a stored protocol chose."""
        chosen = self._choose(self.wanted(protocol, Options(data=data)), protocol)
        return chosen.cases, chosen.examples

    def wanted(self, protocol: Protocol, options: Options) -> Wanted:
        splits = self.benchmark.splits
        split = options.split or protocol.data.split or (splits[0] if splits else None)
        if splits and split not in splits:
            raise unknown_name(f"split of {self.benchmark.name}:", str(split), splits)
        return Wanted(
            split=split,
            data=_existing(options.data),
            seed=protocol.seed,
            count=None if options.where or protocol.where else protocol.limit,
            protocol=protocol.name,
            fetch_urls=options.fetch_urls,
        )

    def _load(self, wanted: Wanted, skip_bad: bool) -> tuple[Dataset, tuple[str, ...]]:
        if (wanted, skip_bad) not in self._loaded:
            dataset, warnings = vetted(self.benchmark.load(wanted), skip_bad=skip_bad)
            self._loaded[wanted, skip_bad] = dataset, tuple(warnings)
        return self._loaded[wanted, skip_bad]

    def _choose(self, wanted: Wanted, protocol: Protocol) -> Chosen:
        """Examples are chosen from all the data, so that `where` and `limit` don't change them."""
        dataset = self._all_items(wanted, protocol)
        kept = kept_by(protocol.where, dataset.cases)
        if dataset.drawn and protocol.where and protocol.limit:
            kept = self._drawn_where(wanted, protocol)
        if not kept:
            raise InputError(f"--where: no item has all of {where_text(protocol)}")
        examples, shown = self._examples(dataset, wanted, protocol)
        units = units_of(kept)
        if protocol.limit and not dataset.drawn:
            # Examples are dropped after the ordering, so that they don't change the sample.
            units = seeded_order(units, protocol.seed)
        free = (unit for unit in units if not any(case in shown for case in unit))
        limit = None if dataset.drawn and not protocol.where else protocol.limit
        taken = {case.item.id for case in take(free, limit)}
        cases = [case for case in kept if case.item.id in taken]
        if not cases:
            raise InputError(f"--shots {protocol.shots}: the examples leave no item to score")
        warnings = []
        if len(cases) < min(protocol.limit or len(kept), len(kept)):
            lost = count(len(kept) - len(cases), "item")
            warnings.append(f"not scored, since they serve as examples or repeat one: {lost}")
        if beside := sum(not matches(case, protocol.where) for case in cases):
            warnings.append(
                f"--where also keeps {count(beside, 'item')} of other groups, "
                "since items that are scored together stay together"
            )
        return Chosen(cases, examples, tuple(warnings))

    def _all_items(self, wanted: Wanted, protocol: Protocol) -> Dataset:
        return with_absent(self._load(wanted, protocol.skip_bad)[0], protocol.absent)

    def _drawn_where(self, wanted: Wanted, protocol: Protocol) -> list[Case]:
        """Draw on until `limit` items match, or until a far larger draw adds none."""
        kept: list[Case] = []
        size = max(_FIRST_DRAW, protocol.limit or 0)
        while len(kept) < (protocol.limit or 0):
            drawn = self._all_items(replace(wanted, count=size), protocol).cases
            before, kept = kept, kept_by(protocol.where, drawn)
            if len(kept) == len(before) and size > _FIRST_DRAW:
                break
            size *= 4
        return kept

    def _examples(
        self, dataset: Dataset, wanted: Wanted, protocol: Protocol
    ) -> tuple[list[Case], Questions]:
        """The examples, and those of them that come from the scored data and must be left out."""
        if not protocol.shots:
            return [], Questions(())
        if dataset.drawn:
            other = replace(wanted, seed=-1 - wanted.seed, count=protocol.shots)
            pool = self._load(other, protocol.skip_bad)[0].cases
            return choose_examples(pool, protocol), Questions(())
        pool = dataset.cases
        if self.benchmark.example_split not in (None, wanted.split):
            other = replace(wanted, split=self.benchmark.example_split)
            pool = self._load(other, protocol.skip_bad)[0].cases
        # A copy that is one file stands for every split.
        if [case.where for case in pool] != [case.where for case in dataset.cases]:
            return choose_examples(pool, protocol, dataset.cases), Questions(())
        examples = choose_examples(pool, protocol)
        return examples, Questions(examples)


def fingerprint(cases: Sequence[Case], drawn: bool = False) -> str:
    """Drawn images count by name, since libraries of another version may shade pixels apart."""
    return digest(
        [
            digest(
                replace(case.item, images=()),
                [image.name if drawn else image.digest for image in case.item.images],
                case.kind,
                case.gold,
                case.reference,
            )
            for case in cases
        ]
    )[:16]


def judge_warnings(protocol: Protocol, cases: Sequence[Case]) -> tuple[str, ...]:
    rubric = protocol.rubric
    if rubric is None:
        return ()
    covered = any(covers(rubric, case) for case in cases)
    if protocol.judge and not covered:
        return (
            f"the judge has nothing to do: the rubric {rubric.name} is for {rubric.items} items",
        )
    if covered and not protocol.judge:
        what = "its score" if rubric.score == "score" else f"its {rubric.score}"
        return (
            f"{protocol.benchmark} needs a judge for {what}, and none is named. The replies are "
            "kept, and `snellen score RUN --judge MODEL` grades them.",
        )
    return ()


def circular_metrics(metrics: Sequence[Metric]) -> tuple[Metric, ...]:
    """Boxes among the questions aren't rotated, and keep their own figures."""
    rotated = (replace(metrics[0], name=each.name, units=each.units) for each in CIRCULAR)
    return (*rotated, *(each for each in metrics if each.over in ("present", "absent")))


def _with_rotations(protocol: Protocol, cases: list[Case]) -> tuple[Protocol, list[Case]]:
    if any(case.item.unit and case.item.options for case in cases):
        # The data holds the rotations already.
        metrics = CIRCULAR if protocol.metrics == (Metric(),) else protocol.metrics
        return replace(protocol, circular=False, metrics=metrics), cases
    if not protocol.circular:
        return protocol, cases
    if not any(case.item.options for case in cases):
        raise InputError(f"{protocol.benchmark}: --circular needs items with options")
    if protocol.method == "generate" and "options" not in slots_of(protocol.prompt):
        raise InputError(f"--circular: the prompt {protocol.prompt.name} has no {{options}}")
    rotated = [rotation for case in cases for rotation in rotations(case)]
    return replace(protocol, metrics=circular_metrics(protocol.metrics)), rotated


def _existing(path: Path | None) -> Path | None:
    if path is not None and not path.exists():
        raise InputError(f"--data {path}: no such file or folder")
    return path
