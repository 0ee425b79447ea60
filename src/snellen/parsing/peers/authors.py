"""The short rules of single benchmarks, each as its authors' scoring script applies it."""

import re

from snellen.core.result import Reading
from snellen.parsing.asked import Asked
from snellen.parsing.peers.rules import NO_MATCH, offered, only

_GPQA_LEAD_INS = ("answer is ", "Answer: ", "answer: ", "answer ", "")
_MANTIS_CUES = ("final answer:", "the answer is", "answer:")


def gpqa(reply: str, asked: Asked) -> Reading:
    for lead_in in _GPQA_LEAD_INS:
        found = re.search(lead_in + r"\((.)\)", reply)
        if found and found[1] in asked.letters:
            return Reading(found[1], "bracketed", found.span(1))
    return NO_MATCH


def blink(reply: str, asked: Asked) -> Reading:
    """A bare letter, or the one word such as `(A)` in the last paragraph, or else in the reply."""
    if (bare := offered(reply.strip(), asked, "bare-letter")).answer:
        return bare
    for text in (reply.rpartition("\n\n")[2], reply):
        words = text.split()
        if (found := only((x for x in asked.letters if f"({x})" in words), "bracketed")).answer:
            return found
    return NO_MATCH


def we_math(reply: str, asked: Asked) -> Reading:
    """The first character after the last "Answer", or else of the reply, other than `<>:.`."""
    text = re.sub("[<>:.]", "", reply.rpartition("Answer")[2]).strip()
    return offered(text[:1], asked, "first-character")


def zerobench(reply: str, asked: Asked) -> Reading:
    """What the last pair of braces on one line holds."""
    found = re.findall(r"\{([^}\n]{0,2000}+)\}", reply)
    return Reading(found[-1].strip() or None, "braces") if found else NO_MATCH


def cv_bench(reply: str, asked: Asked) -> Reading:
    """The first character after the last "answer is" or "answer:", or else of the reply."""
    text = reply.lower().rpartition("answer is")[2].rpartition("answer:")[2]
    return offered(text.strip().lstrip("(")[:1].upper(), asked, "first-character")


def after_cue(reply: str, asked: Asked) -> Reading:
    """Mantis-Eval's open answer: what follows "Final Answer:" or the like, or all of the reply."""
    for cue in _MANTIS_CUES:
        if found := re.search(cue, reply, re.IGNORECASE):
            return Reading(reply[found.end() :].strip() or None, "after-cue")
    return Reading(reply.strip(), "whole-reply")


def mantis(reply: str, asked: Asked) -> Reading:
    """The first letter of the alphabet after the cue, or else an option's very text."""
    first = next(filter(str.isalpha, after_cue(reply, asked).answer or ""), "")
    if (reading := offered(first.upper(), asked, "first-letter")).answer:
        return reading
    options = zip(asked.letters, asked.options, strict=False)
    return only((letter for letter, text in options if text == reply.strip()), "option-text")


def mme(reply: str, asked: Asked) -> Reading:
    """The first four characters decide, so "Not sure" is no."""
    opening = reply.lower()[:4]
    return only([word for word in ("yes", "no") if word in opening][:1], "first-four")


def mmstar(reply: str, asked: Asked) -> Reading:
    """The first character, after a bracket or a set lead-in. So "Cat" is C."""
    text = re.sub(r"^(?:\(|option |the answer is )", "", reply.strip().lower().replace("\n", " "))
    return offered(text[:1].upper(), asked, "first-character")


def pope(reply: str, asked: Asked) -> Reading:
    """Yes, unless the first sentence has a "no" or "not"."""
    words = reply.partition(".")[0].replace(",", "").split(" ")
    return Reading("no" if {"No", "no", "not"}.intersection(words) else "yes", "first-sentence")


def scienceqa(reply: str, asked: Asked) -> Reading:
    stated = only(re.findall(r"The answer is ([A-Z])\.", reply), "answer-is")
    return offered(stated.answer or "", asked, stated.rule)
