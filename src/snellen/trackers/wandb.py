"""`--log-to wandb[:PROJECT]`: the open run, or else a new run for each model."""

import os
from collections.abc import Sequence
from typing import Any

from snellen.trackers.points import SAMPLE_COLUMNS, Point
from snellen.trackers.tracker import Tracker, has_several_curves

_STEP = "snellen/step"
"""The charts' axis. W&B's own step may only grow, and belongs to the training loop."""


class WeightsAndBiases(Tracker):
    def __init__(self, name: str, target: str) -> None:
        super().__init__(name, target)
        self._wandb = self.library("wandb")
        self._own_runs: dict[str, Any] = {}

    def write(self, points: Sequence[Point]) -> None:
        shared, several = self._wandb.run, has_several_curves(points)
        if not shared and os.environ.get("WANDB_RUN_ID"):
            shared = self._own_run("", resume="allow")
        for point in points:
            run = shared or self._own_run(point.curve, name=point.curve, config=point.tags)
            self._log(run, point.under_curve() if shared and several else point)

    def release(self) -> None:
        while self._own_runs:
            self._own_runs.popitem()[1].finish()

    def _log(self, run: Any, point: Point) -> None:
        row: dict[str, Any] = {**point.numbers, **point.texts}
        for key, rows in point.tables.items():
            row[key] = self._wandb.Table(columns=list(SAMPLE_COLUMNS), data=rows)
        if point.step is not None:
            row[_STEP] = point.step
            for key in point.numbers:
                run.define_metric(key, step_metric=_STEP)
        run.log(row)

    def _own_run(self, curve: str, **arguments: Any) -> Any:
        if curve not in self._own_runs:
            self._own_runs[curve] = self._wandb.init(
                project=self.target or None,
                job_type="evaluation",
                reinit="create_new",
                settings=self._wandb.Settings(console="off", x_disable_stats=True),
                **arguments,
            )
        return self._own_runs[curve]
