"""Parsers for prompts that demand the answer in braces, or under a key of a JSON object."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from snellen.core.result import Reading
from snellen.parsing import shared
from snellen.parsing.asked import Asked
from snellen.parsing.parser import Parser, text_parser

_COMMAND = r"\\(?!boxed)[a-zA-Z]{1,20}+|[_^]"
_BRACES = re.compile(f"(?:{_COMMAND})?" + r"(?:\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\})++")
_SHORT_ANSWER = re.compile(r'"short[ _]answer"\s*+:\s*+(?:"((?:[^"\\]|\\.)*+)"|([^,}\n]++))', re.I)


def _in_braces(reply: str) -> str | None:
    """Return what the last outer braces hold. Those of LaTeX, but for a box, are no answer's."""
    found = (each for each in _BRACES.findall(reply) if each[0] == "{")
    last = next(reversed(list(found)), None)
    return last and last[1:-1].removesuffix("\\")


def _short_answer(reply: str) -> str | None:
    """A pattern, since LaTeX often makes the rest of the JSON invalid."""
    found = _SHORT_ANSWER.findall(reply)
    return "".join(found[-1]).replace("\\\\", "\\").replace("\\u03c0", "π") if found else None


def _parser(find: Callable[[str], str | None], rule: str, *, required: bool) -> Parser:
    """The shared parser reads what is found, or unless that is `required`, the whole reply."""

    def read(reply: str, asked: Asked) -> Reading:
        if (found := find(reply)) is None:
            return Reading(None, "no-match") if required else shared.read_visible(reply, asked)
        reading = shared.read_visible(found, replace(asked, cut_off=False))
        return replace(reading, rule=rule if reading.answer else reading.rule, span=None)

    return text_parser(read, shared.VERSION, knows_tags=True)


BRACES = _parser(_in_braces, "braces", required=False)
SHORT_ANSWER_KEY = _parser(_short_answer, "short-answer-key", required=False)
DYNAMATH = _parser(_short_answer, "short-answer-key", required=True)
