"""A parser for benchmarks whose answer may be a list, or that the question has no answer."""

import re

from snellen.core.result import Reading
from snellen.parsing.asked import Asked
from snellen.parsing.parser import text_parser
from snellen.parsing.shared import VERSION, read_visible

UNANSWERABLE = "unanswerable"

_CUE = re.compile(r"\banswer\**(?: is\b:?|:)[\s*]*", re.I)
_SOURCE = r"(?:document|report|page|text|chart|image|photo|picture)s?"
_NO_ANSWER = re.compile(
    r"\b(?:unanswerable|not answerable|can(?:not|['’]t| not) be (?:answered|determined))\b", re.I
)
_NOT_THERE = re.compile(
    rf"\b(?:{_SOURCE} (?:provided )?do(?:es)?(?: not|n['’]t) (?:mention|provide|contain|specify)"
    rf"|not (?:mentioned|provided|specified|stated|found) in the (?:provided )?{_SOURCE})\b",
    re.I,
)
_GOES_ON = re.compile(r"\b(?:but|however|although)\b", re.I)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_LIST = re.compile(r"(?:\A|[:\n]|\bare )[\s*`]{0,12}(\[[^\[\]]*\])[\s*`.]{0,12}\Z")
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")


def read_list_or_unanswerable(reply: str, asked: Asked) -> Reading:
    """Read a list that ends the reply, or a statement that there is no answer, or a short answer.

    A model that only says that it can't see or won't help has not called the question unanswerable.
    """
    if asked.options:
        return read_visible(reply, asked)
    conclusion = _CUE.split(reply)[-1].strip()
    if listed := _LIST.search(conclusion):
        return Reading(listed[1].translate(_PLAIN_QUOTES), "list")
    if _says_unanswerable(conclusion):
        return Reading(UNANSWERABLE, "unanswerable")
    return read_visible(reply, asked)


def _says_unanswerable(text: str) -> bool:
    """A statement counts at the start or the end, unless the model goes on to answer anyway."""
    sentences = _SENTENCE_END.split(text)
    said = _NO_ANSWER.search(sentences[0]) or _NOT_THERE.search(sentences[0])
    if said and not _GOES_ON.search(text, said.end()):
        return True
    said = _NO_ANSWER.search(sentences[-1])
    return bool(said and not _GOES_ON.search(sentences[-1], said.end()))


LIST_OR_UNANSWERABLE = text_parser(read_list_or_unanswerable, version=VERSION)
"""Its version is the shared parser's, since it changes with that one."""
