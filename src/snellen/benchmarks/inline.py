"""Options that a data set writes into its questions, or labels itself."""

import re
from collections.abc import Sequence

from snellen.core.item import LETTERS

# What stands before the first option, and before each further one.
_LAYOUTS = (
    (r"\sOptions: ?A: ?", r", ?{}: ?"),
    (r"(?:\s(?:Options|Choices):)?\n\(A\) ?", r"\n\({}\) ?"),
    (r"(?:\s(?:Options|Choices):)?\n ?A[.:)] ?", r"\n ?{}[.:)] ?"),
    (r"(?:\s(?:Options|Choices):)?\s\(A\) ", r"\s\({}\) "),
    (r"(?:\s(?:Options|Choices):)?\sA[.:] ", r",?\s{}[.:] "),
)


def split_options(text: str) -> tuple[str, tuple[str, ...]]:
    """Return the question and its options, or the whole text and none.

    >>> split_options("Which?\\nOptions: A: red, or pink, B: blue")
    ('Which?', ('red, or pink', 'blue'))
    """
    for first, further in _LAYOUTS:
        # The question may speak of an A itself, so the last list counts.
        for start in reversed(list(re.finditer(first, text))):
            options = [text[start.end() :]]
            for letter in LETTERS[1:]:
                options[-1:] = parts = re.split(further.format(letter), options[-1], maxsplit=1)
                if len(parts) == 1:
                    break
            options = [option.strip() for option in options]
            while len(options) > 2 and options[-1] == "nan":
                options.pop()
            if len(options) > 1:
                return text[: start.start()].strip(), tuple(options)
    return text, ()


def without_labels(options: Sequence[str]) -> tuple[str, ...]:
    """`(A) cat` becomes `cat`, if every option has its own letter."""
    found = [
        re.fullmatch(rf"\s*(?:\({letter}\)|{letter}[.:)])\s*(\S.*)", option, re.DOTALL)
        for letter, option in zip(LETTERS, options, strict=False)
    ]
    bare = tuple(each[1] for each in found if each)
    return bare if len(bare) == len(options) else tuple(options)


def drawn_options(*letters: str) -> tuple[str, ...]:
    """Return stand-ins for options that only the picture shows: A to E, or to a later letter."""
    last = max(["E", *(letter for letter in letters if letter in tuple(LETTERS))])
    return tuple(LETTERS[: LETTERS.index(last) + 1])


def listed(options: Sequence[str], form: str, separator: str = "\n") -> str:
    """Join the options, each in a form such as `({}) {}`."""
    return separator.join(map(form.format, LETTERS, options))
