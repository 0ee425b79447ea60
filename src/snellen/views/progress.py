"""Progress on standard error: a bar in a terminal or notebook, and a line now and then in a log."""

import sys
import time
from contextlib import suppress
from datetime import timedelta
from typing import TYPE_CHECKING

from snellen.core.printable import printable
from snellen.core.result import LEFT_OUT, Attempt
from snellen.running.observer import Observer, Workload

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_SECONDS_BETWEEN_LINES = 15.0
_SECONDS_BETWEEN_FRAMES = 0.1


class ProgressBars(Observer):
    def __init__(self) -> None:
        self._meters: dict[Workload, _Meter] = {}
        self._bars: Progress | None = None

    def work_started(self, work: Workload) -> None:
        if not self._meters and (sys.stderr.isatty() or "ipykernel" in sys.modules):
            self._bars = _start_bars()
        meter = self._meters[work] = _Meter(work.total)
        if self._bars:
            label, state = printable(work.label), f"0/{work.total}"
            meter.bar = self._bars.add_task(label, total=work.total, state=state)

    def attempt_finished(self, work: Workload, attempt: Attempt) -> None:
        meter, now = self._meters[work], time.monotonic()
        meter.count(attempt)
        pause = _SECONDS_BETWEEN_FRAMES if self._bars else _SECONDS_BETWEEN_LINES
        if now - meter.shown < pause and meter.done < work.total:
            return
        meter.shown = now
        if self._bars:
            self._bars.update(meter.bar, completed=meter.done, state=meter.state(now))
        else:
            with suppress(OSError):  # A closed standard error is no reason to warn.
                print(f"{printable(work.label)}: {meter.state(now)}", file=sys.stderr, flush=True)

    def work_finished(self, work: Workload) -> None:
        del self._meters[work]
        if self._bars and not self._meters:
            self._bars.stop()
            self._bars = None


class _Meter:
    bar: "TaskID"

    def __init__(self, total: int) -> None:
        self._total = total
        self.done = self._scored = self._failed = 0
        self._points = 0.0
        self._began = self.shown = time.monotonic()

    def count(self, attempt: Attempt) -> None:
        self.done += 1
        self._failed += attempt.status == "failed"
        self._scored += attempt.status not in LEFT_OUT
        self._points += attempt.scores.get("score", 0.0)

    def state(self, now: float) -> str:
        rate = self.done / max(now - self._began, 1e-3)
        parts = [
            f"{self.done}/{self._total}",
            f"{rate:.1f}/s" if rate >= 1 else f"{1 / rate:.1f} s each",
            f"{timedelta(seconds=round((self._total - self.done) / rate))} left",
        ]
        if self._scored:
            parts.append(f"score {100 * self._points / self._scored:.1f}")
        if self._failed:
            parts.append(f"{self._failed} failed")
        return ", ".join(parts)


def _start_bars() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn
    from rich.table import Column

    bars = Progress(
        TextColumn(
            "{task.description}", markup=False, table_column=Column(max_width=28, no_wrap=True)
        ),
        BarColumn(bar_width=None),
        TextColumn("{task.fields[state]}"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    bars.start()
    return bars
