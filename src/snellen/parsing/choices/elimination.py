"""Reads the choice of a reply that goes through every option and rejects all but one."""

import re

from snellen.core.item import LETTERS
from snellen.core.result import Reading
from snellen.parsing.choices.labels import Labels
from snellen.parsing.prose.regex import regex

_HEADING = regex(r"(?:^|(?<=[.;] ))[ *•-]{0,6}(?:Option )?\(?([A-Z])(?:[).:]| (?=[a-z]))", re.M)
_REJECTION = regex(
    r"n't\b|\b(?:not|no|never|cannot|too|incorrect|wrong|false|unlikely|lacks|fails)\b", re.I
)
_APPROVAL = regex(r"\b(?:fits|matches|works|satisfies|consistent with|correctly)\b")


def by_elimination(text: str, labels: Labels) -> Reading | None:
    headings = list(_HEADING.finditer(text))[-len(labels.options) :]
    if [labels.option(h[1]) for h in headings] != list(range(len(labels.options))):
        return None
    ends = [heading.start() for heading in headings[1:]] + [len(text)]
    remaining = []
    for option, (heading, end) in enumerate(zip(headings, ends, strict=True)):
        start = labels.options.end_of(option, text, (heading.end(), end)) or heading.end()
        if not _REJECTION.search(text, start, end):
            approved = _APPROVAL.search(text, start, end)
            reading = Reading(LETTERS[option], "elimination", heading.span(1))
            remaining.append(reading if approved else None)
    return remaining[0] if len(remaining) == 1 else None
