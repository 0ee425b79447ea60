"""The rules of video benchmarks, each as its authors' scoring script applies it."""

import re

from snellen.core.result import Reading
from snellen.parsing.asked import Asked
from snellen.parsing.peers import lmms_eval, mmmu
from snellen.parsing.peers.rules import NO_MATCH, offered, only, parser

_LEAD_INS = re.compile(r"Best (?:answer|option):|Answer:|Option:")
"""The authors also delete "The answer is" and the like, which hold no option's letter."""
_CAPTION_LABEL = re.compile(r"(?:(?:Caption|Sentence|Option) )?([AB12])(?:: (.+))?")
_DECIMAL = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")


def _first_capital(reply: str, asked: Asked) -> Reading:
    """Anywhere in the reply, so "Based on the video, C" is B."""
    capitals = (each for each in _LEAD_INS.sub("", reply) if each in asked.letters)
    return offered(next(capitals, ""), asked, "first-capital")


def _first_word(reply: str) -> str:
    return reply.strip().split(" ")[0].rstrip(".").strip()


def _mvbench(reply: str, asked: Asked) -> Reading:
    """`B`, `(B)` or `B)`, as the first word."""
    word = _first_word(reply).upper()
    return offered(word[1] if re.match(r"\(\w\)", word) else word.strip("()"), asked, "first-word")


def _mlvu(reply: str, asked: Asked) -> Reading:
    before, bracket, _ = reply.strip().partition(")")
    return offered(before[-1:] if bracket else before, asked, "before-bracket")


def _vsi_choice(reply: str, asked: Asked) -> Reading:
    return offered(_first_word(reply).upper(), asked, "first-word")


def _vsi_number(reply: str, asked: Asked) -> Reading:
    word = _first_word(reply)
    return Reading(word, "first-word") if _DECIMAL.fullmatch(word) else NO_MATCH


def _tempcompass(reply: str, asked: Asked) -> Reading:
    """`B`, or an opening `B.` or `B)`. Of captions, also the label, the text or both, exactly."""
    text = reply.strip()
    if found := re.match(r"([A-Z])(?:[.)]|\Z)", text):
        return offered(found[1], asked, "leading-letter")
    options = dict(zip(asked.letters, asked.options, strict=False))
    if len(options) != 2:
        return NO_MATCH
    if found := _CAPTION_LABEL.fullmatch(text if ":" in text else text.replace(".", "")):
        letter = {"1": "A", "2": "B"}.get(found[1], found[1])
        return Reading(letter, "label") if found[2] in (None, options[letter]) else NO_MATCH
    return only((letter for letter, option in options.items() if option == text), "option-text")


def _opening_yes_or_no(reply: str, asked: Asked) -> Reading:
    """So "Not sure" is no."""
    opening = reply.strip().lower()
    return only((word for word in ("yes", "no") if opening.startswith(word)), "opening")


FIRST_CAPITAL = parser(choice=_first_capital, version=1)
MLVU = parser(choice=_mlvu, version=1)
MVBENCH = parser(choice=_mvbench, version=1)
TEMPCOMPASS = parser(choice=_tempcompass, yes_no=_opening_yes_or_no, version=1)
VIDEO_MMMU = parser(
    choice=lmms_eval.best_form, yes_no=mmmu.yes_no, text=mmmu.conclusions, version=1
)
VSI_BENCH = parser(choice=_vsi_choice, text=_vsi_number, version=1)
