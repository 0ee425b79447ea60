"""Which of a report's runs may be ranked together, and which are variants of others."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

from snellen.analysis.compare import Comparison, compare_scored
from snellen.analysis.differences import differences
from snellen.core.protocol import traits
from snellen.core.wording import count
from snellen.experiments.shift import ORIGINAL, Setting
from snellen.results.cautions import scored_items
from snellen.results.run import Run
from snellen.web.report.audits import Audit, find_audits
from snellen.web.report.names import Names
from snellen.web.report.shifts import Shift, find_shifts

_MOST_LONE = 2


class Board:
    """Runs of different models whose protocols don't differ."""

    def __init__(self, runs: list[Run], title: str) -> None:
        self.runs = runs
        self.title = title
        self.source = source_of(runs)
        self.scored = [run for run in runs if run.value is not None]
        self.metric = runs[0].protocol.metrics[0]

    @cached_property
    def comparison(self) -> Comparison | None:
        return compare_scored(self.scored) if len(self.scored) > 1 else None


class Arrangement:
    """Every run is on one of `boards`, of `strays`, or if an audit or a shift varied it, of
    `variants`. Strays are only listed."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = list({run.id: run for run in runs}.values())
        self.names = Names(self.runs)
        self.shifts: list[Shift] = find_shifts(self.runs)
        titles = {
            run.id: setting.style + " with SPE" * setting.spe
            for shift in self.shifts
            for setting, run in shift
            if setting != Setting(ORIGINAL)
        }
        self.audits: list[Audit] = find_audits([run for run in self.runs if run.id not in titles])
        titles |= {
            run.id: variant.name
            for audit in self.audits
            for variant, run in audit
            if variant.factor != "base"
        }
        unvaried = self._boards([run for run in self.runs if run.id not in titles], {})
        self.strays = _strays(unvaried)
        self.boards = [board for board in unvaried if board not in self.strays]
        self.variants = self._boards([run for run in self.runs if run.id in titles], titles)

    def _boards(self, runs: Sequence[Run], titles: dict[str, str]) -> list[Board]:
        by_benchmark: dict[str, list[list[Run]]] = defaultdict(list)
        for run in sorted(runs, key=lambda run: self.names[run].number):
            groups = by_benchmark[run.benchmark]
            home = next((each for each in groups if all(_alike(run, r) for r in each)), None)
            if home is None:
                groups.append([run])
            else:
                home.append(run)
        boards = []
        for benchmark, groups in by_benchmark.items():
            groups.sort(key=_weight, reverse=True)
            for group, unlike in zip(groups, _told_apart(groups), strict=True):
                title = " · ".join(filter(None, (benchmark, titles.get(group[0].id, unlike))))
                boards.append(Board(group, title))
        return boards


def _told_apart(groups: Sequence[Sequence[Run]]) -> list[str]:
    """A few words for each: what the others don't all share, or else the protocol's id."""
    if len(groups) == 1:
        return [""]
    firsts = [group[0] for group in groups]
    marks = [[*traits(run.protocol), count(run.counts["items"], "item")] for run in firsts]
    words = [", ".join(x for x in own if not all(x in each for each in marks)) for own in marks]
    return [
        own if 0 < len(own) <= 40 and words.count(own) == 1 else f"protocol {run.protocol.id[:6]}"
        for own, run in zip(words, firsts, strict=True)
    ]


def _weight(runs: Sequence[Run]) -> tuple[int, int, int]:
    scored = [run for run in runs if run.value is not None]
    return len(scored), sum(run.complete for run in scored), runs[0].counts["items"]


def _strays(boards: Sequence[Board]) -> list[Board]:
    """Those after a benchmark's first that rank nothing, unless they are finished and few."""
    strays = []
    for _, own in groupby(boards, key=lambda board: board.runs[0].benchmark):
        lone = [board for board in list(own)[1:] if len(board.scored) < 2]
        finished = [board for board in lone if any(run.complete for run in board.scored)]
        strays += [board for board in lone if board not in finished or len(finished) > _MOST_LONE]
    return strays


def source_of(runs: Sequence[Run]) -> str:
    protocols = list(dict.fromkeys(run.protocol.id for run in runs))
    named = f"protocol {protocols[0]}"
    if len(protocols) > 1:
        named += f" and {count(len(protocols) - 1, 'other')}"
    items = count(runs[0].counts["items"], "item")
    if scored := sorted(scored_items(run) for run in runs if not run.complete):
        least = "" if scored[0] == scored[-1] else "as few as "
        items += f" ({count(len(scored), 'run')} incomplete, with {least}{scored[0]:,} scored)"
    return f"{items} · {named} · 95% intervals"


def _alike(a: Run, b: Run) -> bool:
    if a.head.model.id == b.head.model.id:
        return False
    return a.protocol.id == b.protocol.id or not differences(a, b)
