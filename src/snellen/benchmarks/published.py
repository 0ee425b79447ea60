"""A published data set as a benchmark's `load`: from the Hub, or from the user's copy."""

import re
from collections.abc import Callable, Iterable

from msgspec import Struct
from msgspec.structs import replace

from snellen.benchmarks.benchmark import Wanted
from snellen.core.errors import InputError
from snellen.core.item import IMAGE_MARKER, LETTERS, Case, Dataset, Problem
from snellen.datasets.cases import collect
from snellen.datasets.row import Row, Table
from snellen.datasets.sources.hub import Hub, load_rows

_SPLITS = {"val": "validation", **{name: name for name in ("train", "dev", "validation", "test")}}


def lmms_lab(name: str, *configs: str) -> Hub:
    """The copies that lmms-eval reads, which moved to another owner in July 2026."""
    return Hub((f"lmms-lab-encoder/{name}", f"lmms-lab/{name}"), configs)


class Published(Struct, frozen=True, kw_only=True):
    hub: Hub
    columns: tuple[str, ...]
    """All must be there. In `choices|A` the first name is the Hub's, and any one will do."""
    answer: str = "answer"
    """The column of gold answers, which only a split that is `unanswered` may lack."""
    unanswered: tuple[str, ...] = ()
    example_split: str | None = None
    """A copy must name this split, or else the scored items might pass for solved examples."""
    places: dict[str, tuple[str, str]] = {}
    """The config and split on the Hub of each split that goes by another name there."""
    to_case: Callable[[Row], Case | None]
    arrange: Callable[[list[Row], Wanted], Iterable[Row]] | None = None
    """For what one row can't tell: it numbers, orders or multiplies the rows beforehand."""

    def __call__(self, wanted: Wanted) -> Dataset:
        assert wanted.split is not None
        hub, split = self.hub, wanted.split
        if split in self.places:
            config, split = self.places[split]
            hub = replace(hub, configs=(config,))
        table = load_rows(hub, split, local=wanted.data)
        answered = wanted.split not in self.unanswered
        spellings = [names.split("|") for names in (*self.columns, *[self.answer] * answered)]
        table.require(table.column(*names) or names[0] for names in spellings)
        rows = _of_split(table, split)
        if wanted.data and split == self.example_split:
            rows = [row for row in rows if _is_named(row, split)]
        if table.rows and not rows:
            raise InputError(
                f'{table.source}: it has no row of the split "{split}". Check --split and '
                "--shots, or pass a folder that has a file named after each split."
            )
        dataset = self._collect(table, rows, wanted, self.to_case)
        unscored = [
            Problem(case.where, "it has no answer, so it isn't scored", fatal=False)
            for case in dataset.cases
            if answered and not case.gold
        ]
        return replace(dataset, problems=(*dataset.problems, *unscored))

    def cases_of(self, table: Table, wanted: Wanted) -> Dataset:
        def without_images(row: Row) -> Case | None:
            case = self.to_case(row)
            return case and replace(case, item=replace(case.item, images=()))

        rows = _of_split(table, wanted.split or "") or list(table.rows)
        dataset = self._collect(table, rows, wanted, without_images)
        # A result file has no images, and some have no questions either.
        problems = (
            problem
            for problem in dataset.problems
            if not IMAGE_MARKER.match(problem.what) and problem.what != "the question is empty"
        )
        cases = tuple(map(_with_lost_options, dataset.cases))
        return replace(dataset, cases=cases, problems=tuple(problems))

    def _collect(
        self, table: Table, rows: list[Row], wanted: Wanted, to_case: Callable[[Row], Case | None]
    ) -> Dataset:
        if self.arrange:
            sound = [row for row in rows if not row.fault]
            rows = [*self.arrange(sound, wanted), *(row for row in rows if row.fault)]
        return collect(
            replace(table, rows=tuple(rows)),
            to_case,
            source=table.source,
            strict=False,
            fetch_urls=wanted.fetch_urls,
        )


def _with_lost_options(case: Case) -> Case:
    """In files that went through pandas, a last option "None" is an empty cell."""
    known = [LETTERS.index(gold) + 1 for gold in case.gold if gold in tuple(LETTERS)]
    lost = max(known, default=0) - len(case.item.options)
    if case.kind != "choice" or lost <= 0:
        return case
    return replace(case, item=replace(case.item, options=case.item.options + ("",) * lost))


def _is_named(row: Row, split: str) -> bool:
    place = re.findall("[a-z]+", f"{row.origin.parent.name} {row.origin.name}".lower())
    return split in place or (not row.fault and row.text("split", "").lower() == split)


def _of_split(table: Table, split: str) -> list[Row]:
    """One file may hold several splits, as VLMEvalKit's of MMMU does."""

    def belongs(row: Row) -> bool:
        stated = None if row.fault else _SPLITS.get(row.text("split", "").lower())
        return stated in (None, _SPLITS.get(split))

    return list(filter(belongs, table.rows))
