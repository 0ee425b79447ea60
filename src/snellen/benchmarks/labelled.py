"""Options that a data set writes with their labels, in a list or as a question's last lines."""

import re
from collections.abc import Sequence

from snellen.core.item import LETTERS

_LABEL = r"[ \t]*(?:\({0}\)|{0}[.):])[ \t]*"


def unlabelled(question: str, listed: Sequence[str]) -> tuple[str, tuple[str, ...]]:
    """Return the question and its bare options, which are listed, end the question, or both."""
    options = without_labels(listed)
    alone, last_lines = split_question(question)
    if not options or last_lines == tuple(map(str.strip, options)):
        return alone, last_lines
    return question, options


def without_labels(options: Sequence[str]) -> tuple[str, ...]:
    """Turn `A. cat`, `B. dog` into `cat`, `dog`. Unless all have their own label, they stay."""
    labels = [re.match(_LABEL.format(a), text) for a, text in zip(LETTERS, options, strict=False)]
    texts = tuple(label.string[label.end() :] for label in labels if label)
    return texts if len(texts) == len(options) else tuple(options)


def split_question(text: str) -> tuple[str, tuple[str, ...]]:
    """Return the question and its options, which start at the last line that is labelled A."""
    firsts = list(re.finditer("\n" + _LABEL.format("A"), text))
    if not firsts:
        return text, ()
    options = [text[firsts[-1].end() :]]
    for letter in LETTERS[1:]:
        pieces = re.split("\n" + _LABEL.format(letter), options[-1], maxsplit=1)
        if len(pieces) == 1:
            break
        options[-1:] = pieces
    if len(options) == 1:
        return text, ()
    return text[: firsts[-1].start()].rstrip(), tuple(map(str.strip, options))
