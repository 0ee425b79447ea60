"""The names and titles that appear in pictures."""

from pathlib import Path

import msgspec
from msgspec import Struct


class Topic(Struct, frozen=True):
    noun: str
    """What a question calls one of the labels."""
    labels: tuple[str, ...]
    titles: tuple[str, ...]
    columns: tuple[str, ...]
    """Headings for a table's numbers."""


class Words(Struct, frozen=True):
    topics: tuple[Topic, ...]
    months: tuple[str, ...]
    measures: tuple[str, ...]
    towns: tuple[str, ...]
    shops: tuple[str, ...]
    places: tuple[str, ...]
    crops: tuple[str, ...]
    fields: tuple[str, ...]
    """Labels on a form."""
    synonyms: dict[str, tuple[str, ...]]
    """Further ways to give a short answer."""


WORDS = msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=Words)
