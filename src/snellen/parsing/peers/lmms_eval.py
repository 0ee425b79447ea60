"""The rules of lmms-eval 0.7. Its tasks share one for choices, and many bring their own."""

import re
from collections.abc import Iterator

from snellen.core.result import Reading
from snellen.parsing.asked import Asked
from snellen.parsing.peers import authors
from snellen.parsing.peers.rules import NO_MATCH, offered, only, quoted_options, trimmed

_LEAD_INS = (
    *("answer is", "correct option is", "best option is", "choice is"),
    *("i choose", "i select", "i pick"),
    *("答案是", "答案为", "选", "答えは", "옵션", "답은", "답:"),
)
_FORMS = ("({})", "{}.", "{}:", "{})", "{} ", "{}")
_MMBENCH_FORMS = (
    *("{}.", "{},", "{}:", "{})", "{}).", "({})", "({})."),
    *(":{}", ":{},", ":{}.", ":{})", ":{})."),
)


def best_form(reply: str, asked: Asked) -> Reading:
    """The letter in the most explicit form, and the last of several. So "A cat" reads as A."""
    text = trimmed(reply.strip(), ",.!?;:'\"").strip()
    for rule, places in _places_by_form(text, asked.letters):
        if found := [(at, letter) for at, letter in places if at >= 0]:
            return Reading(max(found)[1], rule)
    return NO_MATCH


def _places_by_form(text: str, letters: str) -> Iterator[tuple[str, list[tuple[int, str]]]]:
    yield "start", [(0, each) for each in letters if text[:1] == each and not text[1:2].isalpha()]
    yield "end", [(0, each) for each in letters if text[-1:] == each and not text[-2:-1].isalpha()]
    lowered = text.lower()
    starts = [lowered.find(cue) + len(cue) for cue in _LEAD_INS if cue in lowered]
    yield "phrase", [(text.find(each, start), each) for start in starts for each in letters]
    for form in _FORMS:
        yield "letter", [(f"{text} ".rfind(form.format(each)), each) for each in letters]


def yes_no(reply: str, asked: Asked) -> Reading:
    text = reply.strip().lower().replace(".", "")
    return authors.mme({"y": "yes", "n": "no"}.get(text, text), asked)


def mmbench(reply: str, asked: Asked) -> Reading:
    words = reply.split()
    may_be_article = "A" in words and len(words) > 3
    for form in _MMBENCH_FORMS if may_be_article else ("{}", *_MMBENCH_FORMS):
        reading = only((letter for letter in "ABCDE" if form.format(letter) in words), "letter")
        if reading.answer:
            return offered(reading.answer, asked, reading.rule)
    return only(quoted_options(reply, asked), "option-text")


def leading_letter(reply: str, asked: Asked) -> Reading:
    """`b`, `B` or `B. cat`."""
    text = reply.strip()
    return offered(text[0] if text[1:2] == "." else text.upper(), asked, "leading-letter")


def first_character(reply: str, asked: Asked) -> Reading:
    """So `(B)` is no answer, and "Cat" is C."""
    return offered(reply.strip()[0].upper(), asked, "first-character")


def first_letter(reply: str, asked: Asked) -> Reading:
    """As `first_character`, after any opening brackets."""
    return offered(re.sub(r"^[(\s]+", "", reply)[:1].upper(), asked, "first-letter")
