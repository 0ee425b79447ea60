"""A person's labels for a run's items: `labels/RUN_ID/*.jsonl`, a file for each writer."""

import logging
import time
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from snellen.store.lines import Appender, decoder, read_lines


class ItemLabel(Struct, frozen=True, kw_only=True, omit_defaults=True):
    item: str
    label: float | str | None
    """What the judge should have said: a number on the rubric's scale (0 to 1 where the run has
    no rubric), or an option's letter, or "none". None takes an earlier label back.
    """
    flagged: bool
    """The gold answer looks wrong."""
    at: float
    """Unix time."""
    reply: str = ""
    """A hash of the reply that was labelled. A flag has none, nor has a label of version 0.1."""


_labels = decoder(ItemLabel)


def add_label(
    store: Path,
    run_id: str,
    item_id: str,
    label: float | str | None,
    flagged: bool,
    reply: str = "",
) -> None:
    """Replaces both the item's label and its flag. It is on disk when this returns."""
    appender = Appender(store / "labels" / run_id)
    at = time.time()
    appender.append(ItemLabel(item=item_id, label=label, flagged=flagged, at=at, reply=reply))
    appender.close()


def read_labels(store: Path, run_id: str) -> dict[str, ItemLabel]:
    """Return each item's newest record, by the item's id."""
    return {each.item: each for each in _records(store, run_id)}


def label_changes(store: Path, run_id: str) -> Iterator[ItemLabel]:
    """Yield the records that give a label or take one back, and not those that only set a flag."""
    last: dict[str, tuple[float | str | None, bool]] = {}
    for each in _records(store, run_id):
        label, flagged = last.get(each.item, (None, False))
        given_again = each.label is not None and each.flagged == flagged
        if each.reply or each.label != label or given_again:
            yield each
        last[each.item] = each.label, each.flagged


def _records(store: Path, run_id: str) -> list[ItemLabel]:
    warn = logging.getLogger("snellen").warning
    files = sorted((store / "labels" / run_id).glob("*.jsonl"))
    found = (label for file in files for label in read_lines(file, _labels, warn))
    return sorted(found, key=lambda label: label.at)
