"""Reads the number that a reply gives as its answer."""

import re
from decimal import Decimal
from itertools import pairwise

from snellen.core.result import Reading
from snellen.parsing.prose.refusals import UNDETERMINED, declines
from snellen.parsing.prose.regex import regex
from snellen.parsing.prose.reply import (
    Prose,
    Span,
    lead_in,
    line_end,
    sentence_end,
    sentences,
    trim,
)
from snellen.parsing.prose.stance import CONCLUSION, CORRECTION
from snellen.parsing.prose.statements import meant_statements
from snellen.parsing.prose.working import breaks_off
from snellen.parsing.short.numbers import Number, numbers, quantity, value

_RESULT = regex(
    r"(?:\b(?:is|are|was|were|be|equals?|to|get|of|total|it's)\b|[=≈:为是有]|\\approx|等于)"
    r"(?:[\s\\€£¥{]|\b(?:approximately|about|around|roughly|exactly|only)\b){0,12}$"
)
_DENIED = regex(r"(?:\bnot|n't(?: be)?|\bthan|[Aa]t (?:least|most)|instead of|out of|不是) {0,3}$")
_NAMES = regex(
    r"\b(?:step|figure|image|table|row|column|question|the|this|that|each|which) $", re.I
)
_LIST = regex(r"[\s,;]{0,6}(?:(?:[a-z]{1,9} )?(?:or|to|and|maybe|perhaps)|[-~或到、])?[\s,]{0,4}")
_ASIDE = regex(r",? (?:because|since|which|while)\b|[:(]|, (?:as|with|including)\b")
_ZERO = regex(
    r"\W{0,4}(?:none\b|there (?:are|is) no(?:ne)?\b(?! (?:way|inform|image|answer)))", re.I
)
_BULLET = regex(r"[0-9]{1,2}[.)] [^\n]{1,300}\n|(?<=\n)[0-9]{1,2}[.)] ")
_BOLD = regex(r"\*\*[^*\n]{1,60}\*\*")


def read_number(reply: Prose, cut_off: bool, question: str) -> Reading:
    text = reply.text
    for said in reversed(meant_statements(reply)):
        start, end = said.span
        stop = min(end, sentence_end(text, start))
        if reading := _stated(text, (start, stop), said.rule):
            unfinished = reading.span and not text[reading.span[1] :].strip(" .,/")
            if cut_off and unfinished and not said.closed:
                return Reading(None, "no_answer")
            return (not cut_off and _correction(reply, stop)) or reading
    leading = _first_line(text)
    if cut_off:
        finished = leading and "\n" in text[leading.span[1] :]
        return _reading(leading, "leading") if leading and finished else Reading(None, "no_answer")
    if leading:
        if _first_line(text[line_end(text, leading.span[1]) :]):
            return Reading(None, "several")
        return _correction(reply, leading.span[1]) or _reading(leading, "leading")
    return _implied(reply, question)


def _first_line(text: str) -> Number | None:
    """The number that has the first line to itself."""
    start, _ = trim(text, (0, len(text)))
    line = (start, line_end(text, start))
    return next(numbers(text, line), None) if quantity(text[slice(*line)]) else None


def _reading(number: Number, rule: str) -> Reading:
    return Reading(number.plain, rule, number.span)


def _candidates(text: str, span: Span) -> list[Number]:
    """Return numbers that are not denied or used as names. Digits are preferred to words."""
    found = []
    for number in numbers(text, span):
        before = lead_in(text, number.span[0])
        is_bullet = not before.strip() and _BULLET.match(text, number.span[0])
        pronoun = number.spelled and (text.startswith(" of", number.span[1]) or before == "No ")
        if not (_DENIED.search(before) or _NAMES.search(before) or is_bullet or pronoun):
            found.append(number)
    return [number for number in found if not number.spelled] or found


def _is_list(text: str, found: list[Number]) -> bool:
    pairs = pairwise(found)
    return any(a.plain != b.plain and _LIST.fullmatch(text, a.span[1], b.span[0]) for a, b in pairs)


def _stated(text: str, span: Span, rule: str) -> Reading | None:
    equals = text.rfind("=", *span)
    aside = _ASIDE.search(text, span[0] + 2, span[1])
    if (
        aside
        and _candidates(text, (span[0], aside.start()))
        and not text[aside.end() :][:1].isdigit()
    ):
        span = (span[0], aside.start())
    found = _candidates(text, (equals + 1, span[1]) if span[0] <= equals < span[1] else span)
    if _is_list(text, found[:2]):
        return Reading(None, "several", span)
    if found:
        return _reading(found[0], rule)
    return Reading(None, "not_a_number", span) if rule == "boxed" else None


def _correction(reply: Prose, start: int) -> Reading | None:
    """Read a final correction, as in "Answer: 3. Wait, it is 4."."""
    last = sentences(reply.text)[-1]
    if last[0] >= start and CORRECTION.search(reply.text, max(start, last[0] - 20)):
        number = _asserted(reply, last, set())
        return _reading(number, "correction") if number else None
    return None


def _implied(reply: Prose, question: str) -> Reading:
    text = reply.text
    spans = sentences(text)
    if not spans:
        return Reading(None, "no_answer")
    if UNDETERMINED.search(text, *spans[-1]) or (
        declines(text) and not CONCLUSION.match(text, *spans[-1])
    ):
        return Reading(None, "no_answer")
    if reading := _correction(reply, spans[0][1]):
        return reading
    given = {value(number.plain) for number in numbers(question, (0, len(question)))}
    concluding = [
        s for s in spans[-3:] if CONCLUSION.match(text, *s) or "total" in text[slice(*s)].lower()
    ]
    counts = re.search(r"\b[Tt]here (?:are|is)\b", text[slice(*spans[0])]) and len(spans) <= 3
    ends = [spans[0], spans[-1]] if counts else [spans[-1], spans[0]]
    if breaks_off(text):
        ends = []
    for span in concluding[-1:] + ends:
        if number := _asserted(reply, span, given):
            return _reading(number, "sentence")
        if _candidates(text, span):
            return Reading(None, "several", span)
        if zero := _ZERO.match(text, *span):
            return Reading("0", "sentence", zero.span())
    return Reading(None, "no_answer")


def _asserted(reply: Prose, span: Span, given: set[Decimal]) -> Number | None:
    """The number that one sentence gives as a result."""
    text = reply.text
    found = _candidates(text, span)
    found = [number for number in found if value(number.plain) not in given] or found
    aside = found and _ASIDE.search(text, found[0].span[1], span[1])
    if (
        aside
        and "=" not in text[aside.start() : span[1]]
        and _RESULT.search(lead_in(text, found[0].span[0]))
    ):
        found = [number for number in found if number.span[0] < aside.start()]
    if len({number.plain for number in found}) == 1:
        return found[0]
    if _is_list(text, found[-2:]):
        return None
    bold = [m.span() for m in _BOLD.finditer(reply.marked, max(0, span[0] - 2), span[1] + 2)]
    stressed = [n for n in found if any(start <= n.span[0] < end for start, end in bold)]
    results = [n for n in found if _RESULT.search(lead_in(text, n.span[0]))]
    return stressed[0] if len(stressed) == 1 else results[-1] if results else None
