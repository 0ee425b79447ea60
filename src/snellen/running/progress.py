"""Progress on standard error: a bar in a terminal or notebook, and a line now and then in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import TYPE_CHECKING

from snellen.core.printable import printable
from snellen.core.result import LEFT_OUT, Attempt

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BETWEEN_LINES = 15.0
_SECONDS_BETWEEN_FRAMES = 0.1


class Meter:
    """One model's progress."""

    def __init__(self, label: str, total: int, bars: "Progress | None", quiet: bool) -> None:
        self._label = printable(label)
        self._total = total
        self._done = self._scored = self._failed = 0
        self._points = 0.0
        self._began = self._shown = time.monotonic()
        self._bars = bars
        self._quiet = quiet
        if bars:
            self._task = bars.add_task(self._label, total=total, state=f"0/{total}")

    def advance(self, attempt: Attempt) -> None:
        self._done += 1
        self._failed += attempt.status == "failed"
        self._scored += attempt.status not in LEFT_OUT
        self._points += attempt.scores.get("score", 0.0)
        now = time.monotonic()
        pause = _SECONDS_BETWEEN_FRAMES if self._bars else _SECONDS_BETWEEN_LINES
        if self._quiet or (now - self._shown < pause and self._done < self._total):
            return
        self._shown = now
        if self._bars:
            self._bars.update(self._task, completed=self._done, state=self._state(now))
        else:
            with suppress(OSError):  # The work goes on though nobody reads of it.
                print(f"{self._label}: {self._state(now)}", file=sys.stderr, flush=True)

    def _state(self, now: float) -> str:
        rate = self._done / max(now - self._began, 1e-3)
        parts = [
            f"{self._done}/{self._total}",
            f"{rate:.1f}/s" if rate >= 1 else f"{1 / rate:.1f} s each",
            f"{timedelta(seconds=round((self._total - self._done) / rate))} left",
        ]
        if self._scored:
            parts.append(f"score {100 * self._points / self._scored:.1f}")
        if self._failed:
            parts.append(f"{self._failed} failed")
        return ", ".join(parts)


@contextmanager
def progress_bars(quiet: bool) -> Iterator["Progress | None"]:
    if quiet or not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn
    from rich.table import Column

    with Progress(
        TextColumn(
            "{task.description}", markup=False, table_column=Column(max_width=28, no_wrap=True)
        ),
        BarColumn(bar_width=None),
        TextColumn("{task.fields[state]}"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bars:
        yield bars
