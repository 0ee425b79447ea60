"""Parsers that read a reply literally, to measure the effect of the shared parser's leniency."""

from snellen.core.item import LETTERS
from snellen.core.result import Reading
from snellen.parsing.asked import Asked
from snellen.parsing.prose.regex import regex

_LONE_LABEL = regex(r"(?<![A-Za-z0-9])(?:[A-Z]|[0-9]{1,2})(?![A-Za-z0-9])")
_NUMBER = regex(r"-?[0-9]+(?:\.[0-9]+)?")


def raw(reply: str, asked: Asked) -> Reading:
    """The whole reply, for a scorer that does its own reading."""
    return Reading(reply.strip(), "raw") if reply.strip() else Reading(None, "empty")


def strict(reply: str, asked: Asked) -> Reading:
    """Only the form that the prompt demanded, with a full stop at most."""
    before, _, after = asked.form.partition("{answer}")
    text = reply.strip().removesuffix(".")
    if before:
        # A demanded lead-in, such as "Answer: ", may open the last line of a longer reply.
        text = text.rpartition("\n")[2].strip()
    after = after.removesuffix(".")
    answer = None
    if text.startswith(before) and text.endswith(after):
        answer = _as_written(text[len(before) : len(text) - len(after)], asked)
    return Reading(answer, "strict" if answer else "not-as-demanded")


def single_chars(reply: str, asked: Asked) -> Reading:
    """`strict`, or else the first lone letter or digit that labels an option."""
    reading = strict(reply, asked)
    if reading.answer is not None or asked.kind != "choice":
        return reading
    for found in _LONE_LABEL.finditer(reply):
        if answer := _labels(asked).get(found[0]):
            return Reading(answer, "single-char", found.span())
    return reading


def _labels(asked: Asked) -> dict[str, str]:
    if asked.labels == "digits":
        return {str(LETTERS.index(letter) + 1): letter for letter in asked.letters}
    return {letter: letter for letter in asked.letters}


def _as_written(text: str, asked: Asked) -> str | None:
    match asked.kind:
        case "choice":
            return _labels(asked).get(text)
        case "yes_no":
            return text.lower() if text.lower() in ("yes", "no") else None
        case "number":
            return text if _NUMBER.fullmatch(text) else None
        case _:
            return text if text and "\n" not in text else None
