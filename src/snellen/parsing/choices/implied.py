"""Reads a choice from a reply that never says "the answer is": by what it mentions, and where."""

from snellen.core.item import LETTERS
from snellen.core.result import Reading
from snellen.parsing.choices.by_text import choice_by_text, chosen_by_text
from snellen.parsing.choices.elimination import by_elimination
from snellen.parsing.choices.labels import ECHO, Labels
from snellen.parsing.choices.mentions import mentioned_label
from snellen.parsing.choices.options import Choices
from snellen.parsing.prose.refusals import LACKS_PICTURE, NONE_FITS, UNDETERMINED, declines
from snellen.parsing.prose.regex import regex
from snellen.parsing.prose.reply import Prose, Span, sentences, trim
from snellen.parsing.prose.stance import CLOSING_REMARK, CONCLUSION, SHORT, closing_list
from snellen.parsing.short.yes_no import canonical_yes_no, implied_yes_no

_BEST_GUESS = regex(
    r"\b(?:[Bb]ut|However,) (?:based on [^,]{1,60}, )?(?:it|this|the [\w ]{1,40}?)"
    r" (?:is (?:most )?(?:likely|probably)|appears to be)\b"
)


def catch_all(said: str, options: Choices) -> int | None:
    """The option "cannot be determined" or "none of these", if the words say just that."""
    for meaning in (NONE_FITS, UNDETERMINED):
        offered = [n for n, option in enumerate(options.texts) if meaning.search(option)]
        if len(offered) == 1 and meaning.search(said):
            return offered[0]
    return None


def implied_choice(reply: Prose, labels: Labels, question: str) -> Reading:
    text, options = reply.text, labels.options
    spans = [s for s in sentences(text) if not CLOSING_REMARK.match(text, *s)]
    if not spans:
        return Reading(None, "echo" if ECHO in text else "no_answer")
    if (option := options.exactly(text, trim(text, (0, len(text))))) is not None:
        return Reading(LETTERS[option], "option_text", trim(text, (0, len(text))))
    if text.rstrip(" \n.)").endswith(ECHO):
        first = spans[0]
        apart = text[first[1] - 1] == "." and ECHO not in text[: first[1]]
        opening = mentioned_label(reply.until(first[1]), [first], labels) if apart else None
        return opening or Reading(None, "echo")
    if not CONCLUSION.match(text, *spans[-1]) and (reading := by_elimination(text, labels)):
        return reading
    if (start := closing_list(text, spans)) is not None:
        # Only an opening sentence that stands apart from the list can be the answer.
        if spans[0][1] > start or text[spans[0][1] - 1] not in ".。":
            return Reading(None, "echo")
        reply, spans = reply.until(spans[0][1]), spans[:1]
    return _from_sentences(reply, spans, labels, question)


def _from_sentences(reply: Prose, spans: list[Span], labels: Labels, question: str) -> Reading:
    text, options = reply.text, labels.options
    if reading := mentioned_label(reply, spans, labels):
        return reading
    closing = text[spans[max(-2, -len(spans))][0] :]
    if (option := catch_all(closing, options)) is not None and not LACKS_PICTURE.search(text):
        return Reading(LETTERS[option], "paraphrase", spans[-1])
    if NONE_FITS.search(closing):
        return Reading(None, "not_an_option")
    concludes = CONCLUSION.match(text, *spans[-1]) and not declines(text[slice(*spans[-1])])
    doubting = spans[:1] + spans[-SHORT:] if options.are_values else spans[:1]
    doubts = declines(text) or any(UNDETERMINED.search(text, *span) for span in doubting)
    if UNDETERMINED.search(text, *spans[-1]) or (doubts and not concludes):
        return _best_guess(text, spans[-1], options)
    meanings = [canonical_yes_no(option) for option in options.texts]
    if meanings.count("yes") == meanings.count("no") == 1:
        said = implied_yes_no(reply, question)
        if said.answer:
            return Reading(LETTERS[meanings.index(said.answer)], said.rule, said.span)
        return said
    return choice_by_text(reply, spans, options)


def _best_guess(text: str, last: Span, options: Choices) -> Reading:
    """As in "I can't be sure, but it is probably a cat"."""
    guess = _BEST_GUESS.search(text, *last)
    if guess is None or options.are_values or UNDETERMINED.search(text, guess.end()):
        return Reading(None, "no_answer")
    if mention := chosen_by_text(text, (guess.start(), last[1]), options):
        return Reading(LETTERS[mention.option], "option_text", mention.span)
    return Reading(None, "no_answer")
