"""VLMEvalKit's rules, as far as they go without its judge."""

import re

from snellen.core.result import Reading
from snellen.parsing.asked import Asked
from snellen.parsing.peers.rules import NO_MATCH, only, quoted_options
from snellen.parsing.prose.regex import regex

_REFUSALS = (
    "Sorry, I can't help with images of people yet.",
    "I can't process this file.",
    "I'm sorry, but without the image provided",
    "Cannot determine the answer",
)
_SEPARATOR = regex(r"[\s.()\[\],:;!*#{}]+")
_STATED = regex(r"answer\s+is\s+\**([A-D])\b", re.IGNORECASE)
_WORD = regex(r"""[^\s;/\[\]"{}()=+\\_><@`,?!.-]+""")


def choice(reply: str, asked: Asked) -> Reading:
    """Since August 2025 a lone letter must stand among the last four words."""
    words = _words(reply)
    if declined := _declined(reply, words, asked):
        return declined
    lone = only(set(asked.letters).intersection(words), "lone-letter")
    if lone.answer and lone.answer not in words[:-4]:
        return lone
    stated = _STATED.search(reply)
    if stated and stated[1].upper() in asked.letters:
        return Reading(stated[1].upper(), "answer-is", stated.span(1))
    if len(reply) > 2 * sum(map(len, asked.options)):
        return NO_MATCH
    return only(quoted_options(reply, asked), "option-text")


def choice_2024(reply: str, asked: Asked) -> Reading:
    """A single lone letter anywhere, or else a single option's text."""
    words = _words(reply)
    if declined := _declined(reply, words, asked):
        return declined
    lone = only(set(asked.letters).intersection(words), "lone-letter")
    return lone if lone.answer else only(quoted_options(reply, asked), "option-text")


def yes_no(reply: str, asked: Asked) -> Reading:
    return only({"yes", "no"}.intersection(_WORD.findall(reply.lower())), "lone-word")


def _words(reply: str) -> list[str]:
    return [word for word in _SEPARATOR.split(reply) if word]


def _declined(reply: str, words: list[str], asked: Asked) -> Reading | None:
    if any(phrase in reply for phrase in _REFUSALS):
        return Reading(None, "refusal", refusal=True)
    if "Z" in words and set(asked.letters).isdisjoint(words):
        return Reading(None, "none-of-them")
    return None
