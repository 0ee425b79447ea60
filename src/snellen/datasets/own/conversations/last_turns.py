"""Finds the question and its options in the last user turn, and the answer in the reply to it."""

import re
from collections.abc import Sequence
from itertools import pairwise

from snellen.core.item import LETTERS
from snellen.datasets.answers import meanings
from snellen.parsing.thinking import visible

_LABEL = r"(?:[(（]([A-Z])[)）]|([A-Z])[.):．、：])"
_ON_A_LINE = re.compile(rf"^[^\S\n]*{_LABEL}[^\S\n]*", re.MULTILINE)
_IN_A_LINE = re.compile(rf"(?<!\S){_LABEL}[^\S\n]+")
_HEADING = re.compile(r"(?<!\S)(options|choices|candidates):\Z", re.IGNORECASE)
_INSTRUCTIONS = (
    "Answer with the option's letter from the given choices directly.",
    "Answer the question using a single word or phrase.",
)
_TAGGED = re.compile(r"<answer>(.*?)</answer>\Z", re.DOTALL)
_FENCED = re.compile(r"```\w*\n(.*)\n```", re.DOTALL)
_STATED = re.compile(r"\banswer(?: is:?|:) *([^\n]+)\Z", re.IGNORECASE)
_EXPLAINED = re.compile(r"(?:\(([A-Z])\)|([A-Z])[.):]\s)")


def without_instruction(question: str) -> str:
    """Drop a closing instruction that the standard prompt would add a second time."""
    for instruction in _INSTRUCTIONS:
        question = question.removesuffix(instruction).rstrip() or question
    return question


def split_options(question: str) -> tuple[str, tuple[str, ...]]:
    """Take out a list such as `A. cat` and `B. dog`, on lines of their own or else in one line."""
    for pattern in (_ON_A_LINE, _IN_A_LINE):
        labels: list[re.Match[str]] = []
        for found in pattern.finditer(question):
            letter = found[1] or found[2]
            if letter == "A":
                labels = [found]
            elif labels and LETTERS.index(letter) == len(labels):
                labels.append(found)
        if len(labels) < 2:
            continue
        last, _, after = question[labels[-1].end() :].partition("\n")
        texts = [question[a.end() : b.start()] for a, b in pairwise(labels)]
        stem = _HEADING.sub("", question[: labels[0].start()].strip()).strip()
        if rest := "\n".join(filter(None, (stem, after.strip()))):
            return rest, tuple(text.strip() for text in (*texts, last))
    return question, ()


def gold_in(reply: str) -> str:
    """Return the reply without thinking, `<answer>` tags or a code fence."""
    text = visible(reply).text.strip() if "</" in reply else reply.strip()
    found = _TAGGED.search(text) or _FENCED.fullmatch(text)
    return found[1].strip() if found else text


def named_option(gold: str, options: Sequence[str]) -> str | None:
    """Return the part of a gold answer that names one option, as `B` in `The answer is B.`"""
    stated = _STATED.search(gold)
    for text in (gold, stated[1] if stated else ""):
        if meanings(text, options).keys() & {"letter", "text"}:
            return text
    explained = _EXPLAINED.match(gold)
    letter = explained and (explained[1] or explained[2])
    # "A. cat\nB. dog" goes through the list, and picks nothing.
    if letter and len(_IN_A_LINE.findall(gold)) <= 1 and letter in LETTERS[: len(options)]:
        return f"({letter})"
    return None
