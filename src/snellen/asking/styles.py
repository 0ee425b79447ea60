"""The styles that images can be given, and the questions that a style makes unanswerable."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from snellen.core.item import Case
from snellen.core.registry import Name

_HUES = (
    "red|orange|yellow|green|blue|purple|violet|pink|brown|cyan|magenta|teal|turquoise|beige"
    "|maroon|navy|crimson|golden|blonde?|gr[ae]y|black|white"
)
_COLOUR = re.compile(
    rf"\b(?:(?:multi-?)?colou?r(?:s|ed|ful|ing)?|hues?|(?:{_HUES})(?:d?ish)?)\b"
    r"|颜色|顏色|色彩|色调|色調|彩色|什么色|什麼色|[红紅橙黄黃绿綠蓝藍紫粉棕褐青灰黑白金银銀]色"
    r"|[红紅绿綠蓝藍黄黃紫](?:的|灯|燈|线|線|框|球|车|車|衣)",
    re.IGNORECASE,
)
# "The Red Sea" and "White House" name no colour that the picture must show.
_NAME = re.compile(rf"\b(?=[A-Z])(?i:{_HUES}) [A-Z][a-z]+")


class Style(Struct, frozen=True):
    version: int
    look: str
    colourless: bool = False
    """The picture's own colours are gone."""


class _Styles(Struct, frozen=True):
    instruction: str
    styles: dict[str, Style]


@cache
def _file() -> _Styles:
    text = Path(__file__).with_name("styles.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomllib.loads(text), _Styles)


def styles() -> dict[str, Style]:
    return _file().styles


def instruction_for(name: str) -> str:
    """What an image editor is told."""
    return _file().instruction.replace("{look}", styles()[name].look)


def colourless(treatments: Iterable[str]) -> list[str]:
    names = (Name.parse(each).base for each in treatments)
    return [name for name in names if name in styles() and styles()[name].colourless]


def needs_colour(case: Case) -> bool:
    """A guess from the wording: the question, the answer or most options speak of a colour."""
    item = case.item
    if not item.all_media:
        return False
    answers = item.options or case.gold
    return _speaks_of_colour(item.question) or (
        2 * sum(map(_speaks_of_colour, answers)) > len(answers)
    )


def _speaks_of_colour(text: str) -> bool:
    return bool(_COLOUR.search(_NAME.sub("", text)))
