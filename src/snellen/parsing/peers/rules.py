"""A peer's rules, one for each kind of answer, make a parser."""

from collections.abc import Callable, Iterable

from snellen.core.result import Reading
from snellen.parsing.asked import Asked
from snellen.parsing.literal import raw, strict
from snellen.parsing.parser import Parser, text_parser

Rule = Callable[[str, Asked], Reading]

NO_MATCH = Reading(None, "no-match")


def parser(
    *, choice: Rule = strict, yes_no: Rule = strict, text: Rule = raw, version: int = 2
) -> Parser:
    """`text` reads numbers too: peers leave those to their scorers."""

    def read(reply: str, asked: Asked) -> Reading:
        rule = {"choice": choice, "yes_no": yes_no}.get(asked.kind, text)
        return rule(reply, asked) if reply.strip() else Reading(None, "empty")

    return text_parser(read, version)


def offered(letter: str, asked: Asked, rule: str) -> Reading:
    """The letter, if it is an option's."""
    return Reading(letter, rule) if letter in tuple(asked.letters) else NO_MATCH


def only(answers: Iterable[str], rule: str) -> Reading:
    """The answer, if there is exactly one."""
    found = list(answers)
    return Reading(found[0], rule) if len(found) == 1 else NO_MATCH


def quoted_options(reply: str, asked: Asked) -> dict[str, int]:
    """The letters of the options whose text occurs in the reply, each with its last place."""
    lowered = reply.lower()
    places = (lowered.rfind(option.lower()) if option else -1 for option in asked.options)
    return {letter: at for letter, at in zip(asked.letters, places, strict=False) if at >= 0}


def trimmed(reply: str, marks: str = ",.!?;:'") -> str:
    """Each mark is stripped from the ends in turn, so `A.,` loses both and `A,.` only one."""
    for mark in marks:
        reply = reply.strip(mark)
    return reply
