"""Reads the option that a reply states as its answer. `implied` reads those that state none."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from snellen.core.item import LETTERS
from snellen.core.result import Reading
from snellen.parsing.choices.by_text import chosen_by_text
from snellen.parsing.choices.implied import catch_all
from snellen.parsing.choices.labels import LabelRef, Labels
from snellen.parsing.prose.refusals import NONE_FITS, UNDETERMINED, declines
from snellen.parsing.prose.regex import regex
from snellen.parsing.prose.reply import Prose, Span, lead_in, line_end, sentence_end, trim
from snellen.parsing.prose.stance import (
    CORRECTION,
    is_conditional,
    is_joined,
    is_rejected,
    is_unsure,
)
from snellen.parsing.prose.statements import Statement, last_matches, statements

BY_VALUE, BY_VERDICT, BY_LABEL = range(3)

_PICKS = regex(
    r"\b(?:i|we)(?:'d|'ll| would| will| should| must)? (?:choose|pick|select|go with|say|guess)\b"
    r"|\b(?:correspond(?:s|ing)? (?:to|with)|match(?:es|ing)|closest to|which is|is|leaves)"
    r"(?= {1,4}(?:answer )?(?:option|choice))(?: answer)?"
    r"|(?:对应|选择|即为?)(?=选项)|(?<![不别])选择?(?=:? ?\(?[A-Z])"
    r"|\b(?:wait|actually|no|sorry|correction|on second thought)\W{1,4}"
    r"(?:(?:i think )?it(?:'s| is| should be| must be)|i meant?|make that)"
    r"|\b(?:wait|actually|correction|i meant?)\b(?:, no)?[,:.]?(?= {1,3}\(?[A-Z]\)? {0,2}(?:[.!]"
    r"|$))"
    r"|\b(?:pick|choose|select) the (?:closest|nearest)(?: \w{3,6})?,"
    r"|(?:, leaving|\b(?:that|this|which) leaves)(?: us with)?(?: only)?"
    r"|\bonly(?= (?:option )?\(?[A-Z]\)? (?:remains|is left))",
    re.I,
)
_AMENDS = regex(
    r"(?:\b[Ii]t(?:'s| is| should be| must be)|[.!](?= \(?[A-Z]\W{0,3}$)) {1,3}"
    r"(?P<said>[^.!,\n]{1,60})[.!]?\s{0,9}$"
)
_CALLED_CORRECT = regex(
    r"(?<![A-Za-z0-9])(?P<label>[A-Z]|[0-9]{1,2})(?![A-Za-z0-9])"
    r"(?:(?:[).:] (?:(?!\b[A-Z]\b)[^\n.]){1,80}?)?[ )}\"']{1,6}(?:is|seems|would be"
    r"|appears to be) {1,3}"
    r"(?:also )?(?:the |my )?(?:only )?(?:correct|right (?:answer|one|choice|option)|answer|true"
    r"|closest match"
    r"|best|(?<=the )most likely|most (?:likely(?! (?!correct|the )[a-z])|accurate|appropriate"
    r"|suitable))\b(?![ a-z]{0,8} (?:if|when|only|but|in that)\b)"
    r"|(?:选?项)?(?:是|为|说法)?(?:正确|符合题意)"
    r"|[).:] (?:(?!\b[A-Z][).:])[^\n]){0,200}?(?:[-(:] {0,3}|(?<=[A-Z][.)] )"
    r"|(?:This|That) is |This \w{6,9} is )"
    r"(?:[Cc]orrect|[Tt]rue) {0,2}(?:[.)!]|\n|$))"
)
_JUDGED = regex(
    r"[ ).:-]{0,5}(?:is )?(?:incorrect|wrong|not correct|does not|correct\.\n)|选?项?(?:错|正确)"
    r"|[为是][A-Z]{2}| ?(?:不对|不對|不正确|不正確|是?[错錯])",
    re.I,
)
_PREFERS = regex(r"\b(?:the|my|best|most)\b")
_DANGLING = regex(r"\W{0,3}(?:or|and)\W{0,3}$")
_SECOND_BOX = regex(r"boxed\{\w{1,9}\} {0,4}(?:,|and|or) {0,6}(?:\w ?= ?)?\\boxed\{$")
_RUN_OF_LABELS = regex(r"\W{0,4}[A-H](?:\W{0,3}[A-H]){1,5}\W{0,4}")
_INLINE_SECOND = regex(r"(?:[;。]|\. ) ?\(?[Bb][).、]")
_LABEL_LINE = regex(
    r"\n[ *•-]{0,8}(?:Option )?\(?([A-Z]|[0-9]{1,2})(?:[.):、]|选?项| {0,3}(?=\n|$))"
)
_EXPLAINS = regex(r"other|explanation|reason|because|why|解析|其他", re.I)
_GIVES_REASON = regex(r" {1,6}(?:\(|because|since|as\b|[A-Z0-9])")
_REASON = regex(r",? (?:because|since|as it|but|while|whereas)\b|, (?:which|as|not)\b")


class Stated(NamedTuple):
    weight: int
    at: int
    reading: Reading


def stated_choice(reply: Prose, labels: Labels, cut_off: bool) -> Reading | None:
    """Return the last claim of the highest weight. A weaker one wins only as a correction."""
    text = reply.text
    claims = [_from_statement(text, s, labels, cut_off) for s in statements(reply)]
    claims.append(_opening(text, labels, cut_off))
    if not cut_off:
        claims += _verdicts(text, labels)
    best = None
    for claim in _unconditional(text, sorted(filter(None, claims), key=lambda claim: claim.at)):
        if (
            best is None
            or claim.weight >= best.weight
            or CORRECTION.search(text, max(best.at, claim.at - 400), claim.at)
        ):
            best = claim
    return best.reading if best else None


def _unconditional(text: str, claims: list[Stated]) -> list[Stated]:
    """A claim with an "if" counts only if the reply has no other, and does not decline."""
    firm = [claim for claim in claims if not is_conditional(text, claim.at)]
    if firm or not claims:
        return firm
    agree = len({claim.reading.answer for claim in claims}) == 1
    if agree and not (declines(text) or UNDETERMINED.search(text)):
        return claims
    return [claims[-1]._replace(reading=Reading(None, "no_answer" if agree else "several"))]


def _labelled(text: str, label: LabelRef, labels: Labels, rule: str) -> Reading:
    if not labels.offers(label):
        return Reading(None, "not_an_option", label.span)
    if labels.is_one_of_several(text, label) or _DANGLING.match(text, label.span[1]):
        return Reading(None, "several", label.span)
    return Reading(LETTERS[label.option], rule, label.span)


def _from_statement(text: str, said: Statement, labels: Labels, cut_off: bool) -> Stated | None:
    start, end = said.span
    if said.rule == "boxed" and _SECOND_BOX.search(lead_in(text, start)):
        return Stated(BY_LABEL, start, Reading(None, "several", said.span))
    label = labels.at(text, said.span)
    if label and _is_run(text, said.span, label, labels):
        return Stated(BY_LABEL, start, Reading(None, "several", said.span))
    if label and (label.clear or not is_rejected(text, label.span)):
        return Stated(BY_LABEL, start, _labelled(text, label, labels, said.rule))
    stop = min(end, sentence_end(text, start)) if said.rule == "statement" else end
    if cut_off and not said.closed and stop >= end - 1:
        return None
    reason = _REASON.search(text, start, stop)
    span = trim(text, (start, reason.start() if reason else stop))
    if span[0] == span[1]:
        return None
    option = labels.options.exactly(text, said.span)
    if option is None:
        option = labels.options.exactly(text, span)
    marks = [
        mark for mark in labels.marked(text, (start, stop)) if not is_rejected(text, mark.span)
    ]
    if option is None and len(marks) == 1:
        return Stated(BY_LABEL, start, _labelled(text, marks[0], labels, said.rule))
    return _from_value(text, Statement(said.rule, span, said.closed), labels, option)


def _is_run(text: str, span: Span, first: LabelRef, labels: Labels) -> bool:
    """Whether the span lists labels, as in "(A)(C)", but not "A. C" if C is option A's text."""
    own = labels.options.end_of(first.option, text, (first.span[1], span[1]))
    differ = len(set(re.findall("[A-H]", text[slice(*span)]))) > 1
    return bool(differ and not own and _RUN_OF_LABELS.fullmatch(text, *span))


def _from_value(text: str, said: Statement, labels: Labels, option: int | None) -> Stated | None:
    start, end = span = said.span
    if option is None and _RUN_OF_LABELS.fullmatch(text, start, end) and not labels.digits:
        return Stated(BY_LABEL, start, Reading(None, "several", span))
    if option is None:
        mention = chosen_by_text(text, span, labels.options, stated=True)
        option = mention.option if mention else catch_all(text[start:end], labels.options)
    if option is None and not labels.options.are_values and not labels.options.mentions(text, span):
        option = labels.options.paraphrased(text, span)
    if option is not None:
        return Stated(BY_VALUE, start, Reading(LETTERS[option], f"{said.rule}_text", span))
    is_value = labels.options.are_values and re.search(r"^\W{0,4}\d", text[start:end])
    # A short last word that is no option is still the answer: the reasoning can't overrule it.
    is_last_word = end - start <= 30 and not text[end:].strip(" \n.。")
    if said.rule == "boxed" or is_value or is_last_word or NONE_FITS.search(text, start, end):
        return Stated(BY_VALUE, start, Reading(None, "not_an_option", span))
    return None


def _opening(text: str, labels: Labels, cut_off: bool) -> Stated | None:
    start, end = trim(text, (0, len(text)))
    label = labels.at(text, (start, end))
    if label is None:
        return _opening_text(text, (start, end), labels, cut_off)
    after = label.span[1]
    named = "option" in text[start:after].lower() or "选项" in text[start : after + 2]
    goes_on = re.match(r"\)? {1,4}[a-z]|选?项|中", text[after : after + 6])
    own = labels.options.end_of(label.option, text, (after, line_end(text, after)))
    if (named and goes_on and (not own or labels.options.are_pictures)) or not (
        label.clear or _GIVES_REASON.match(text, after)
    ):
        return None
    if (named or labels.is_one_of_several(text, label)) and is_rejected(text, label.span):
        return None
    if _starts_a_list(text, label, labels) or _JUDGED.match(text, own or after):
        return None
    return Stated(BY_LABEL, start, _labelled(text, label, labels, "leading"))


def _opening_text(text: str, whole: Span, labels: Labels, cut_off: bool) -> Stated | None:
    """A first line that is an option's text and no more."""
    start, end = whole
    line = trim(text, (start, line_end(text, start)))
    option = labels.options.exactly(text, line)
    if option is None or (cut_off and line[1] >= end) or text[line[1] - 1] == ":":
        return None
    following = trim(text, (line[1], end))[0]
    if labels.options.exactly(text, (following, line_end(text, following))) not in (None, option):
        return Stated(BY_VALUE, start, Reading(None, "several", line))
    return Stated(BY_VALUE, start, Reading(LETTERS[option], "option_text", line))


def _starts_a_list(text: str, first: LabelRef, labels: Labels) -> bool:
    """Whether the reply goes through the options, or its own steps, one by one."""
    after = first.span[1]
    if first.option == 0 and _INLINE_SECOND.search(text, after + 3, line_end(text, after)):
        return True
    second = _LABEL_LINE.search(text, after)
    option = labels.option(second[1]) if second else None
    if second is None or option is None or option <= first.option:
        return False
    between = text[line_end(text, after) : second.start()]
    if not between.strip():
        alone = not text[after : line_end(text, after)].strip(" .)")
        return not (alone and text[second.end() : line_end(text, second.end())].strip())
    return (first.option, option) == (0, 1) and not _EXPLAINS.search(between)


def _verdicts(text: str, labels: Labels) -> Iterator[Stated]:
    for pick in last_matches(_PICKS, text):
        label = labels.at(text, (pick.end(), line_end(text, pick.end())))
        denied = re.search(r"(?:not|n't|排除) {0,2}$", lead_in(text, pick.start()))
        if label and labels.offers(label) and not denied and not is_unsure(text, pick.start()):
            yield Stated(BY_VERDICT, label.span[0], _labelled(text, label, labels, "verdict"))
    yield from _called_correct(text, labels)
    yield from _amended(text, labels)


def _amended(text: str, labels: Labels) -> Iterator[Stated]:
    """The last words of a reply that has second thoughts: "Looking again, it is a cat."."""
    correction = CORRECTION.search(text, max(0, len(text) - 300))
    amends = correction and _AMENDS.search(text, correction.end())
    if not amends or is_unsure(text, amends.start()):
        return
    span = amends.span("said")
    label = labels.at(text, span)
    if label and label.clear:
        yield Stated(BY_VERDICT, span[0], _labelled(text, label, labels, "verdict"))
    elif (option := labels.options.exactly(text, span)) is not None:
        yield Stated(BY_VALUE, span[0], Reading(LETTERS[option], "option_text", span))


def _called_correct(text: str, labels: Labels) -> Iterator[Stated]:
    """Find options that are called correct. Two without a correction count as several answers."""
    named: set[int] = set()
    previous = 0
    for found in last_matches(_CALLED_CORRECT, text):
        option, span = labels.option(found["label"]), found.span("label")
        if option is not None and option < len(labels.options) and _is_meant(text, span):
            if CORRECTION.search(text, previous, span[0]) or _PREFERS.search(found[0]):
                named.clear()
            named.add(option)
            previous = span[0]
            alone = len(named) == 1 and not is_joined(text, span[0])
            reading = (
                Reading(LETTERS[option], "verdict", span) if alone else Reading(None, "several")
            )
            yield Stated(BY_VERDICT, span[0], reading)


def _is_meant(text: str, span: Span) -> bool:
    numbered = lead_in(text, span[0]).lower().rstrip("( ").endswith(("statement", "step"))
    return not (numbered or is_unsure(text, span[0]))
