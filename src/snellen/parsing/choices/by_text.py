"""Reads a choice from the text or value of an option, where the reply gives no label."""

import re
from itertools import pairwise

from snellen.core.item import LETTERS
from snellen.core.result import Reading
from snellen.parsing.choices.labels import ECHO
from snellen.parsing.choices.options import Choices, Mention
from snellen.parsing.prose.regex import regex
from snellen.parsing.prose.reply import Prose, Span, lead_in
from snellen.parsing.prose.stance import CONCLUSION, SHORT, is_rejected, is_unsure
from snellen.parsing.prose.working import describes, is_plan, is_unfinished, results, singles_out

_ASIDE = regex(
    r",? (?:because|since|while|whereas|although|followed by|due to|which|with)\b|, (?:as|but"
    r"|and)\b|,?因为"
)
_COPULA = regex(
    r"\b(?:is|are|be|was|were|equals?|get|gives|measures|(?:rounds|closest|corresponds) to)\b"
    r"|[=≈为是]|\\approx|等于"
)
_AFTER_COPULA = regex(
    r"(?:[\s\"':({\\]|\b(?:an?|the|approximately|about|equal to|also|likely|most|called"
    r"|frac)\b){0,20}"
)
_EMPHASIS = regex(r"\*\*[^*\n]{1,200}\*\*|\"[^\"\n]{1,200}\"")
_EITHER = regex(r"\W{0,4}(?:[a-z]{1,8}\W{1,2})?(?:or|and|[,、或和])\W{0,4}(?:an? |the |\w ?= ?)?")
_PREMISE_CLAUSE = regex(r"(?:Since|Because|If|Given|As) [^\n]{1,200}?, (?!and\b)")
_CALCULATES = regex(
    r"\b(?:(?:sum|product|difference|ratio) of"
    r"|(?:divid|multiply?|add|subtract|remov)(?:e|ed|ied|ing)?)\b"
    r"[a-z ]{1,12}$"
)
_ADDS = regex(r"\b(?:[Oo]ther|also|such as)\b")
_NUMBER = regex(r"(?<![\w.∠^{])\d+")
_CAUSES = regex(r" in [^,.]{1,60} (?:will|would) (?:\w{1,9}ly )?(?:cause|lead|result)")


def chosen_by_text(text: str, span: Span, options: Choices, stated: bool = False) -> Mention | None:
    """The one option that a sentence asserts, by its text or value."""
    if premise := _PREMISE_CLAUSE.match(text, *span):
        span = (premise.end(), span[1])
    mentions = _asserted(text, span, options)
    if not mentions or _are_alternatives(text, mentions):
        return None
    aside = _ASIDE.search(text, mentions[0].span[1], span[1])
    # Before the main verb, "and" only lengthens the subject.
    if aside and aside[0] == ", and" and not _COPULA.search(text, span[0], aside.start()):
        aside = _ASIDE.search(text, aside.end(), span[1])
    end = aside.start() if aside else span[1]
    mentions = [m for m in mentions if m.span[0] < end]
    copulas = list(_COPULA.finditer(text, span[0], end))
    if copulas:
        gap = _AFTER_COPULA.match(text, copulas[-1].end(), end)
        last = copulas[-1].end()
        asserted = [m for m in mentions if gap and last <= m.span[0] <= gap.end()]
        if len(asserted) == 1:
            return asserted[0]
        if options.are_values and not stated and _is_given(text, mentions, last):
            return None
    if options.are_values and _has_other_number(text, (span[0], end), mentions):
        return None
    return mentions[0] if len({m.option for m in mentions}) == 1 else None


def _asserted(text: str, span: Span, options: Choices) -> list[Mention]:
    """Drop options that are denied, calculated with, or named as the cause of something."""
    return [
        mention
        for mention in options.mentions(text, span)
        if not is_rejected(text, mention.span)
        and not (options.are_values and _CALCULATES.search(lead_in(text, mention.span[0])))
        and not _CAUSES.match(text, mention.span[1])
    ]


def _has_other_number(text: str, span: Span, mentions: list[Mention]) -> bool:
    """Whether another number makes the answer ambiguous, as in "7 cubes make 4 rows"."""
    starts = (number.start() for number in _NUMBER.finditer(text, *span))
    return any(all(not m.span[0] <= at < m.span[1] for m in mentions) for at in starts)


def _is_predicate(text: str, mention: Mention) -> bool:
    before = lead_in(text, mention.span[0])
    copulas = [copula.end() for copula in _COPULA.finditer(before)]
    return bool(_AFTER_COPULA.fullmatch(before, copulas[-1] if copulas else 0))


def _is_given(text: str, mentions: list[Mention], copula: int) -> bool:
    """Whether a value is an input or a step inside a formula, rather than the result."""
    return text[copula - 1] in "=≈" and mentions[-1].span[1] < copula


def _are_alternatives(text: str, mentions: list[Mention]) -> bool:
    pairs = pairwise(mentions)
    return any(
        a.option != b.option and _EITHER.fullmatch(text, a.span[1], b.span[0]) for a, b in pairs
    )


def choice_by_text(reply: Prose, spans: list[Span], options: Choices) -> Reading:
    text = reply.text
    decisive = results(text, spans, options)
    told = [span for span in spans[-30:] if not is_plan(text, span)]
    mentions = [m for span in told for m in _asserted(text, span, options)]
    asserted = [m for m in mentions if not is_unsure(text, m.span[0])]
    has_rivals = ECHO in text or len({m.option for m in asserted}) > 1
    for span in decisive:
        mention = chosen_by_text(text, span, options) or _emphasised(reply, span, options)
        if mention and len(spans) > 1:
            # A value in the opening of a longer reply is usually one that the question gave.
            given = span == spans[0] and options.are_values and not _is_predicate(text, mention)
            if given or (has_rivals and _is_passing(text, mention, span, spans, asserted)):
                continue
        if mention and not is_unsure(text, mention.span[0]):
            return Reading(LETTERS[mention.option], "option_text", mention.span)
        concludes = CONCLUSION.match(text, *span) or span == spans[-1]
        if options.are_values and concludes and re.search(r"\d", text[slice(*span)]):
            return Reading(None, "not_an_option", span)
    if options.are_values or is_unfinished(text, spans, options):
        return Reading(None, "no_answer")
    if asserted and not has_rivals and len(spans) <= 2 * SHORT and decisive:
        return Reading(LETTERS[asserted[0].option], "option_text", asserted[0].span)
    named = any(options.mentions(text, span) for span in told)
    for span in () if named else decisive:
        if (option := options.paraphrased(text, span, brief=len(spans) <= SHORT)) is not None:
            return Reading(LETTERS[option], "paraphrase", span)
    return Reading(None, "several" if has_rivals else "no_answer")


def _is_passing(
    text: str, mention: Mention, span: Span, spans: list[Span], named: list[Mention]
) -> bool:
    """Whether a reply that names several options merely remarks on this one."""
    if span != spans[0]:
        remark = _heads(text, span, mention) or _ADDS.search(text, span[0], mention.span[0])
        return bool(remark) and not singles_out(text, span)
    if describes(text, span):
        return not _is_predicate(text, mention)
    rival_next = any(m.option != mention.option and _heads(text, spans[1], m) for m in named)
    return rival_next and _heads(text, span, mention) and not singles_out(text, span)


def _heads(text: str, span: Span, mention: Mention) -> bool:
    before = text[span[0] : mention.span[0]].lower()
    return span[0] <= mention.span[0] and bool(_AFTER_COPULA.fullmatch(before))


def _emphasised(reply: Prose, span: Span, options: Choices) -> Mention | None:
    stressed = _EMPHASIS.finditer(reply.marked, max(0, span[0] - 2), span[1] + 2)
    found = [m for match in stressed for m in options.mentions(reply.text, match.span())]
    found = [m for m in found if not is_rejected(reply.text, m.span)]
    return found[0] if len({m.option for m in found}) == 1 else None
