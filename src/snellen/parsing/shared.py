"""The parser that reads every model's replies. It abstains rather than guesses."""

from collections.abc import Callable, Sequence

from snellen.core.item import LETTERS
from snellen.core.result import Reading
from snellen.parsing.choices.implied import implied_choice
from snellen.parsing.choices.labels import Labels
from snellen.parsing.choices.options import Options
from snellen.parsing.choices.stated import stated_choice
from snellen.parsing.prose.refusals import declines
from snellen.parsing.prose.regex import regex
from snellen.parsing.prose.reply import Reply, new_question, prepare
from snellen.parsing.short.amount import read_number
from snellen.parsing.short.text import read_text
from snellen.parsing.short.yes_no import read_yes_no
from snellen.parsing.thinking import visible

VERSION = 2
"""Part of the protocol: raise it with any change that can alter a reading."""

_ONE_LETTER = regex(r"\s{0,4}\(?([A-Z])[).]{0,2}\s{0,4}")
_OPTION_LIST = regex(r"\n\(?A[).:] [^\n]{1,200}\n\(?B[).:] ")
_INFERRED = frozenset({"mention", "option_text", "paraphrase", "restated", "sentence", "whole"})


def read(
    reply: str,
    kind: str,
    options: Sequence[str] = (),
    *,
    cut_off: bool = False,
    digits: bool = False,
    question: str = "",
) -> Reading:
    """`read_visible` for a whole reply, which may hold thinking."""
    return visible(reply).read_by(
        lambda text: read_visible(
            text, kind, options, cut_off=cut_off, digits=digits, question=question
        )
    )


def read_visible(
    reply: str,
    kind: str,
    options: Sequence[str] = (),
    *,
    cut_off: bool = False,
    digits: bool = False,
    question: str = "",
) -> Reading:
    """The answer that a reply's visible text commits to, or the reason why it commits to none.

    >>> read("It has whiskers, so the answer is **B**.", "choice", ["dog", "cat"]).answer
    'B'

    `cut_off`: the token limit ended the reply, so only a clear statement counts. `digits`: the
    prompt labelled the options 1, 2, 3; the answer is a letter all the same. `question` helps
    with replies that repeat its words or numbers.
    """
    options = options[: len(LETTERS)]
    letter = kind == "choice" and not digits and _ONE_LETTER.fullmatch(reply)
    if letter and letter[1] in LETTERS[: len(options)]:
        return Reading(letter[1], "leading", letter.span(1))
    prepared = prepare(reply)
    if not prepared.marked.strip():
        return Reading(None, "empty")

    def read_part(part: Reply, cut_off: bool) -> Reading:
        if kind == "choice":
            return _read_choice(part, Labels(Options(options), digits), cut_off, question)
        if kind == "yes_no":
            return read_yes_no(part, cut_off, question)
        if kind == "number":
            return read_number(part, cut_off, question)
        return read_text(part, reply, cut_off)

    prepared, reading = _read_first_answer(prepared, cut_off, read_part)
    if reading.answer is None and declines(prepared.text):
        return Reading(None, "refusal", refusal=True)
    return Reading(None, "cut_off") if cut_off and reading.rule == "no_answer" else reading


def _read_first_answer(
    reply: Reply, cut_off: bool, read_part: Callable[[Reply, bool], Reading]
) -> tuple[Reply, Reading]:
    """A model may answer and then invent questions; or it may repeat ours, and then answer."""
    end = new_question(reply.text)
    if end is not None:
        head = reply.until(end)
        reading = read_part(head, False)
        if reading.answer is None:
            settled = reading.rule == "not_an_option" or declines(head.text)
        else:
            brief = len(head.text.split()) <= 12 and not head.text.rstrip().endswith(":")
            settled = (
                reading.rule not in _INFERRED or brief or bool(_OPTION_LIST.search(reply.text, end))
            )
        if settled:
            return head, reading
    return reply, read_part(reply, cut_off)


def _read_choice(reply: Reply, labels: Labels, cut_off: bool, question: str) -> Reading:
    if not labels.options:
        return Reading(None, "no_answer")
    reply = Reply(reply.marked, labels.without_echo(reply.text))
    stated = stated_choice(reply, labels, cut_off)
    if cut_off:
        return stated or Reading(None, "no_answer")
    if stated and stated.span and stated.rule == "not_an_option":
        # "The answer is 75. That is not on offer, but (C) 60 is nearest."
        later = implied_choice(reply, labels, question)
        is_label = later.rule in ("mention", "own_line")
        return later if is_label and later.span and later.span > stated.span else stated
    return stated or implied_choice(reply, labels, question)
