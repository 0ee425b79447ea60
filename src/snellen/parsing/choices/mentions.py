"""Reads a choice from labels that a reply mentions without calling them its answer."""

import re

from snellen.core.item import LETTERS
from snellen.core.result import Reading
from snellen.parsing.choices.labels import LabelRef, Labels
from snellen.parsing.prose.regex import regex
from snellen.parsing.prose.reply import Prose, Span, lead_in, line_end
from snellen.parsing.prose.stance import CONCLUSION, is_joined, is_rejected, is_unsure
from snellen.parsing.prose.working import is_plan, is_unfinished, results

_UNMARKED = regex(
    r"(?:\b(?:is|be|it's|(?i:so|thus|hence|therefore),?|but)|[:是为])"
    r"[ \"'{]{1,6}([A-Z])[ \"'}]{0,5}(?:[.。!]|, [a-z]|$)|[是为]([A-Z])(?:。|$)"
    r"|\b(?i:figure|picture|image|diagram|graph|shape|net|piece) {1,3}([A-Z])\b"
    r"|(?:(?<=[.!?] )|<)([A-Z])[.>]?$"
)
_POINT = regex(
    r"\b(?:(?:mid)?point|vertex|cent(?:er|re)|foot|intersection|angle) (?:of [\w ]{1,30} )?$"
    r"|(?:点|垂足|圆心)$"
)
_PAIR = regex(
    r"\b(?:is|are|be|include)\b[^,]{0,60}?\(([A-Z])\)[^,()]{0,60}?"
    r" (?:and|or) [^,()]{0,60}\(([A-Z])\)"
)
_BOLD = regex(r"\*\*([A-Z])\.?\*\*")
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_ORDINAL = regex(rf"\b({'|'.join(_ORDINALS)}) (?:option|choice)\b")
_LINE = regex(r"^(?:【\w{1,4}】)?(?P<start>[^\w\n]{0,12}\w)", re.M)
_BEGINS_LIST = regex(
    r"\b(?:let's|let us|each|breakdown|(?:options|choices)(?: \w{1,9})? are)\b.{0,80}:$",
    re.I,
)
MAX_LINES = 200


def mentioned_label(reply: Prose, spans: list[Span], labels: Labels) -> Reading | None:
    text = reply.text
    lines = _label_lines(text, labels)
    begins_list = [m.option for m in lines] == [0] and _BEGINS_LIST.search(
        _line_before(text, lines[0])
    )
    if begins_list and not CONCLUSION.match(text, *spans[-1]):
        return Reading(None, "no_answer")
    unfinished = is_unfinished(text, spans, labels.options)
    if label := _on_own_line(text, lines, spans[-1], labels, unfinished):
        return Reading(LETTERS[label.option], "own_line", label.span)
    # When the reply goes through the options, a label that starts a line is no answer.
    headings = {label.span for label in lines}
    marks = [
        mark
        for mark in labels.marked(text, (0, len(text)))
        if _is_asserted(text, mark, labels) and (len(lines) < 2 or mark.span not in headings)
    ]
    decisive = results(text, spans, labels.options)
    for start, end in decisive:
        here = [mark for mark in marks if start <= mark.span[0] < end]
        here += [m for m in _unmarked(reply, (start, end), labels) if m.span not in headings]
        if label := _only([mark for mark in here if mark.clear] or here):
            return Reading(LETTERS[label.option], "mention", label.span)
    if any(_offers_two(text, span, labels) for span in decisive):
        return Reading(None, "several")
    if unfinished or len(lines) > 1:
        return None
    plans = [span for span in spans[-MAX_LINES:] if is_plan(text, span)]
    label = _only([m for m in marks if m.clear and not any(a <= m.span[0] < b for a, b in plans)])
    return label and Reading(LETTERS[label.option], "mention", label.span)


def _offers_two(text: str, span: Span, labels: Labels) -> bool:
    pair = _PAIR.search(text, *span)
    if pair is None or pair[1] == pair[2] or is_rejected(text, pair.span(2)):
        return False
    options = (labels.option(symbol) for symbol in pair.groups())
    return all(option is not None and option < len(labels.options) for option in options)


def _only(found: list[LabelRef]) -> LabelRef | None:
    return found[-1] if len({label.option for label in found}) == 1 else None


def _label_lines(text: str, labels: Labels) -> list[LabelRef]:
    starts = [line.start("start") for line in _LINE.finditer(text)][-MAX_LINES:]
    found = (labels.at(text, (start, line_end(text, start))) for start in starts)
    return [label for label in found if label and label.clear and labels.offers(label)]


def _line_before(text: str, label: LabelRef) -> str:
    return text[: label.span[0]].rstrip(" \n([{*-")[-120:]


def _on_own_line(
    text: str, lines: list[LabelRef], last: Span, labels: Labels, unfinished: bool
) -> LabelRef | None:
    """A line that holds a label and at most its option's text, and is no part of a list."""
    if not lines or not _is_asserted(text, label := lines[-1], labels, marked=True):
        return None
    start, after = label.span
    end = line_end(text, after)
    rest = text[labels.options.end_of(label.option, text, (after, end)) or after : end]
    alone, closes = not re.search(r"\w", rest), end >= last[1]
    introduced = _line_before(text, label).endswith(":")
    # A remark on the first option may begin a list that the reply never finishes.
    if unfinished and not alone and (label.option == 0 or not introduced):
        return None
    if _only(lines):
        return label if alone or closes or introduced else None
    in_order = label.option == lines[-2].option + 1
    next_to_label = not re.search(r"\w", text[lines[-2].span[1] : start])
    return (
        label if closes and not next_to_label and not in_order and (alone or introduced) else None
    )


def _is_asserted(text: str, label: LabelRef, labels: Labels, marked: bool = False) -> bool:
    start, end = label.span
    # "Point C." ends a sentence; "(C)" and "C. red" name an option.
    if not (marked or label.clear or text.startswith(")", end)):
        return False
    own = labels.options.end_of(label.option, text, (end, end + 200))
    denied = is_rejected(text, label.span) or is_rejected(text, (start, own or end))
    shared = is_joined(text, start) or labels.is_one_of_several(text, label)
    return not (denied or shared or is_unsure(text, start))


def _unmarked(reply: Prose, span: Span, labels: Labels) -> list[LabelRef]:
    """Labels that only their place marks: "The missing piece is C.", "the second option"."""
    text = reply.text
    matches = [*_UNMARKED.finditer(text, *span)]
    matches += _BOLD.finditer(reply.marked, max(0, span[0] - 2), span[1] + 2)
    found = [
        LabelRef(_ORDINALS.index(m[1]), m.span(), False) for m in _ORDINAL.finditer(text, *span)
    ]
    for match in matches:
        where = match.span(match.lastindex or 0)
        option = labels.option(text[slice(*where)])
        # "Figure A" may be the text of option C, or a figure that the question speaks of.
        named = labels.options.mentions(text, (match.start(), where[1]))
        is_subject = match.lastindex == 3 and not labels.options.are_pictures
        if labels.options.are_values and _POINT.search(lead_in(text, match.start())):
            continue
        if option is not None and not is_subject and all(m.option == option for m in named):
            found.append(LabelRef(option, where, clear=False))
    return [m for m in found if labels.offers(m) and _is_asserted(text, m, labels, marked=True)]
