"""A person's labels for a run's items: `labels/RUN_ID/*.jsonl`, a file for each writer."""

import logging
import time
from pathlib import Path

from msgspec import Struct

from snellen.store.lines import Appender, decoder, read_lines


class ItemLabel(Struct, frozen=True, kw_only=True):
    item: str
    label: float | str | None
    """What the judge should have said: a number on the rubric's scale (0 to 1 where the run has
    no rubric), or an option's letter, or "none". None takes an earlier label back.
    """
    flagged: bool
    """The gold answer looks wrong."""
    at: float
    """Unix time."""


_labels = decoder(ItemLabel)


def add_label(
    store: Path, run_id: str, item_id: str, label: float | str | None, flagged: bool
) -> None:
    """Replaces both the item's label and its flag. It is on disk when this returns."""
    appender = Appender(store / "labels" / run_id)
    appender.append(ItemLabel(item=item_id, label=label, flagged=flagged, at=time.time()))
    appender.close()


def read_labels(store: Path, run_id: str) -> dict[str, ItemLabel]:
    """Return each item's newest label, by the item's id."""
    warn = logging.getLogger("snellen").warning
    files = sorted((store / "labels" / run_id).glob("*.jsonl"))
    found = (label for file in files for label in read_lines(file, _labels, warn))
    return {label.item: label for label in sorted(found, key=lambda label: label.at)}
