"""VQA accuracy: an answer is fully right if enough of the ten people gave it."""

import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from snellen.core.item import Case

_PUNCTUATION = ';/[]"{}()=+\\_-><@`,?!'
_NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_SPELLINGS = {"none": "0", "ten": "10", "a": "", "an": "", "the": ""}
_SPELLINGS |= {word: str(value) for value, word in enumerate(_NUMBER_WORDS)}
# Each contraction is known by its spellings with one apostrophe missing.
_SPELLINGS |= {
    word[:at] + word[at + 1 :]: word
    for word in Path(__file__).with_name("contractions.txt").read_text(encoding="utf-8").split()
    for at, character in enumerate(word)
    if character == "'"
}


def evalai(answer: str, case: Case) -> float:
    """VQA accuracy: partial credit, by how many of the people who answered agree."""
    return _accuracy(answer, case.gold, _as_evalai)


def vlmevalkit(answer: str, case: Case) -> float:
    """As `vqa`, with answers normalised as VLMEvalKit does."""
    return _accuracy(answer, case.gold, _as_vlmevalkit)


def _accuracy(answer: str, gold: tuple[str, ...], normalise: Callable[[str], str]) -> float:
    """The mean over the ways of leaving one person out: 0, 0.3, 0.6, 0.9 or 1 with ten."""
    given = normalise(answer)
    agrees = [normalise(each) == given for each in gold]
    if len(gold) < 4:  # Too few for three others to agree.
        return float(any(agrees))
    return sum(min(3, sum(agrees) - left_out) for left_out in agrees) / (3 * len(gold))


@lru_cache(maxsize=64)
def _as_evalai(text: str) -> str:
    text = text.lower().replace(",", "").replace("?", "").replace("'s", " 's")
    return _respelled(re.sub(r"\.(?!\d)", "", _without_punctuation(text)))


@lru_cache(maxsize=64)
def _as_vlmevalkit(text: str) -> str:
    return _respelled(re.sub(r"(?<!\d)\.(?!\d)", "", _without_punctuation(text.lower())))


def _without_punctuation(text: str) -> str:
    """Replace punctuation by a space; drop it if it touches a space or digits are grouped."""
    text = text.replace("\n", " ").replace("\t", " ").strip()
    grouped_digits = re.search(r"\d,\d", text)
    return text.translate(
        {
            ord(mark): "" if grouped_digits or f"{mark} " in text or f" {mark}" in text else " "
            for mark in _PUNCTUATION
            if mark in text
        }
    )


def _respelled(text: str) -> str:
    return " ".join(filter(None, (_SPELLINGS.get(word, word) for word in text.split())))
