"""Whether a short answer that the rules mark wrong might be right all the same."""

import re
from collections.abc import Sequence
from decimal import Decimal

from snellen.core.result import Reading
from snellen.parsing.prose.refusals import UNDETERMINED
from snellen.parsing.prose.regex import regex
from snellen.parsing.prose.reply import Prose, prepare, sentences
from snellen.parsing.prose.stance import CONCLUSION
from snellen.parsing.short.characters import standardised
from snellen.parsing.short.numbers import Amount, amount, value
from snellen.parsing.short.question import answering, question_of, stems
from snellen.parsing.short.spelling import contains, joined, tokens

_NOTHING_TO_READ = ("refusal", "declined", "empty", "only_thinking", "cut_off")
_LACKS = regex(r"(?:not|n't|impossible to|not possible to) (?:provided?|include|specify|give)\b")
_SIDE = regex(r"\b(?:left|right|top|bottom|middle|upper|lower)(?:most)?\b", re.I)
_PLACE = regex(r"\b(?:first|second|third|fourth|last)\b|\([a-z]\)", re.I)
"""Only the picture shows whether "the left one" is "the first" or "(a)"."""
_CERTAIN = ("boxed", "tag", "leading")
"""Rules that can't have picked the wrong part of a reply."""
_MOST_WORDS = 5
"""A longer text has too many other wordings for a rule."""
_LEAST_SIMILARITY = 0.8
_MOST_CHARS = 2000


def is_doubtful(text: str, reading: Reading, golds: Sequence[str], question: str) -> bool:
    """Whether no answer was found, the answer is near a gold one, or a gold one stands near it."""
    if reading.rule in _NOTHING_TO_READ:
        return False
    reply = prepare(standardised(text))
    if reading.answer is None:
        last = sentences(reply.text)[-1:]
        return not any(cue.search(reply.text, *s) for s in last for cue in (UNDETERMINED, _LACKS))
    if any(_is_near(reading.answer, gold) for gold in golds):
        return True
    if reading.rule in _CERTAIN:
        return False
    nearby = tokens(_likely_sentences(reply, reading, question))
    return any(contains(nearby, tokens(gold)) for gold in golds)


def _likely_sentences(reply: Prose, reading: Reading, question: str) -> str:
    """Return the sentence that was read, and unless that concludes, the other likely ones."""
    at = reading.span[0] if reading.span else 0
    spans = [span for span in sentences(reply.text) if span[1] > at][:1]
    if not (spans and (reading.rule == "statement" or CONCLUSION.match(reply.text, *spans[0]))):
        spans += answering(reply, question_of(question))[:2]
    return "\n".join(reply.marked[slice(*span)] for span in spans)


def _is_near(answer: str, gold: str) -> bool:
    from rapidfuzz.distance import Indel

    given, wanted = amount(answer), amount(gold)
    if given and wanted:
        return _is_near_amount(given, wanted)
    if max(len(answer), len(gold)) > _MOST_CHARS:
        return True
    if max(len(stems(answer)), len(stems(gold))) > _MOST_WORDS:
        return True
    ours, theirs = tokens(answer), tokens(gold)
    if any(set(a) <= set(b) for a, b in ((ours, theirs), (theirs, ours))):
        return True
    if stems(gold) and stems(gold) <= stems(answer):
        return True
    if any(_SIDE.search(a) and _PLACE.search(b) for a, b in ((answer, gold), (gold, answer))):
        return True
    digits = [re.findall("[1-9]", text) for text in (answer, gold)]
    similarity = Indel.normalized_similarity(joined(ours), joined(theirs))
    return digits[0] == digits[1] and similarity >= _LEAST_SIMILARITY


def _is_near_amount(given: Amount, wanted: Amount) -> bool:
    """Whether they differ only in a scale that one leaves out, or in rounding."""
    ours, theirs = given.number, wanted.number
    if bool(ours.scale) != bool(theirs.scale) and value(ours.figure) == value(theirs.figure):
        return True
    places = min(len(each.plain.rstrip("%").partition(".")[2]) for each in (ours, theirs))
    gap = abs(value(ours.plain) - value(theirs.plain))
    return 0 < gap <= min(Decimal(5).scaleb(-places - 1), abs(value(theirs.plain)) / 20)
