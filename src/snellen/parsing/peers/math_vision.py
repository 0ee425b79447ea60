"""How MATH-V's script finds a reply's answer, and what it strips from it."""

import re

from snellen.core.result import Reading
from snellen.parsing.asked import Asked
from snellen.parsing.peers.rules import NO_MATCH

_PHRASES = ("final answer is", "answer is", "correct answer is", "answer should be")
_DROPPED = re.compile(
    r"\\[,!%$]|\$|\\(?:text|mbox|left|right)|\^\\circ|\^\{\\circ\}|\{m\}\^3|m\^3"
    r"|\{(?:units|km)\}|units|km"
)


def read(reply: str, asked: Asked) -> Reading:
    answer = _stripped(_conclusion(reply.strip()).lower())
    if answer.upper() in tuple(asked.letters):
        answer = answer.upper()
    return Reading(answer, "math-vision") if answer else NO_MATCH


def _conclusion(text: str) -> str:
    for letter in "ABCDE":
        openings = (f"{letter}\n", f"({letter})\n", f"({letter}) {letter}\n")
        if text.startswith(openings) or text.endswith((f" {letter}.", f" ({letter}).")):
            return letter
    if _is_number(last := text.rpartition("is ")[2].rstrip(".")):
        return last
    if "oxed{" in text:
        boxed = text.replace("{}", "").rpartition("oxed{")
        return boxed[2].rpartition("}")[0] if boxed[1] and "}" in boxed[2] else text
    for phrase in (f"{article} {each}" for each in _PHRASES for article in ("the", "The")):
        if phrase in text:
            text = text.rpartition(phrase)[2].strip().partition("\n")[0].partition(". ")[0]
    return text


def _stripped(text: str) -> str:
    text = text.replace("{}", "")
    if "{" not in (before := text.partition("}")[0]):
        text = before
    text = text.rpartition("=")[2].rpartition("\\approx")[2].replace(" ", "").replace("\n", "")
    text = _DROPPED.sub("", text.replace("\\\\", "\\").replace("∞", "\\infty"))
    for bracketed in (r"\(([a-e])\)", r"\{([a-e])\}"):
        text = re.sub(bracketed, r"\1", text)
    return re.sub("[dt]frac", "frac", text).rstrip(".").lstrip(":").strip()


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
