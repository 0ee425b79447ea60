"""Finds a benchmark's questions in other text, where they are long and specific enough to tell."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from importlib.resources import files

from snellen.core.item import Case

FEWEST_WORDS = 8
FEWEST_SPECIFIC_WORDS = 4

_COMMON = frozenset(
    files("snellen.experiments.leaks").joinpath("common_words.txt").read_text().split()
)
_MARKER = re.compile(r"<(?:image|video|document)[ _]?\d*>", re.IGNORECASE)
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_CHARACTER = re.compile(f"[{_UNSPACED}]")
_MOST_SHARING = 2
"""A line that more items than this have, with different pictures, is a template."""


class QuestionFinder:
    """Case, spacing and punctuation don't count, and other text may surround the question."""

    def __init__(self, cases: Sequence[Case]) -> None:
        lines = {case.item.id: _lines(case.item.question) for case in cases}
        pictures: dict[str, set[object]] = defaultdict(set)
        for case in cases:
            for line in lines[case.item.id]:
                media = tuple(each.digest for each in case.item.all_media)
                pictures[line].add(media or case.item.question)
        own = {
            id_: [line for line in each if len(pictures[line]) <= _MOST_SHARING]
            for id_, each in lines.items()
        }
        words = {id_: " ".join(each).split() for id_, each in own.items()}
        uses = Counter(word for each in words.values() for word in set(each))
        # Each question is looked for only in texts that have its rarest word.
        self._by_word: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for id_, each in words.items():
            if _can_tell(each):
                rarest = min(sorted(set(each) - _COMMON), key=lambda w: (uses[w], -len(w)))
                self._by_word[rarest][id_] = own[id_]
        self.searched = sum(map(len, self._by_word.values()))
        self.matches: dict[str, str] = {}
        """Where each question was first found, by item id."""

    def look_in(self, text: str, where: str) -> None:
        words = _words(text) if self._by_word else []
        joined = f" {' '.join(words)} "
        for word in self._by_word.keys() & set(words):
            for id_, lines in self._by_word[word].items():
                if all(line in joined for line in lines):
                    self.matches.setdefault(id_, where)


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", _MARKER.sub(" ", text)).casefold())


def _lines(question: str) -> list[str]:
    return [f" {' '.join(words)} " for line in question.splitlines() if (words := _words(line))]


def _can_tell(words: Sequence[str]) -> bool:
    """In scripts without spaces, a character counts as half a word, and a quarter as specific."""
    characters = [word for word in words if _CHARACTER.match(word)]
    specific = {word for word in words if len(word) > 1} - _COMMON
    return (
        len(words) - len(characters) / 2 >= FEWEST_WORDS
        and len(specific) + len(set(characters)) / 4 >= FEWEST_SPECIFIC_WORDS
    )
