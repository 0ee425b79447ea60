"""What a user can set. Each field is a flag of `snellen run` and a keyword of `snellen.run`."""

import os
import re
import typing
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from snellen.core.call import Method
from snellen.core.errors import InputError, unknown_name
from snellen.core.item import LETTERS
from snellen.core.protocol import MAX_REPEATS
from snellen.core.result import STATUSES

DEFAULT_STORE = Path("snellen-runs")


@dataclass(frozen=True, kw_only=True)
class Options:
    """Changes to the protocol. What is left unset comes from the benchmark."""

    protocol: str | None = None
    """A protocol of the benchmark (default: standard), or a protocol file."""
    method: Method | None = None
    """Have the model write an answer, or take the option or letter that it finds likeliest."""
    prompt: str | None = None
    """A built-in prompt (see `snellen list prompts`), a protocol's, or a template file."""
    parser: str | None = None
    """How replies are read (see `snellen list parsers`)."""
    scorer: str | None = None
    """How an answer is marked (see `snellen list scorers`), or py:module:function."""
    judge: str | None = None
    """A model that grades open answers."""
    rubric: str | None = None
    """What the judge is asked (see `snellen list rubrics`), or a rubric file."""
    judge_repeats: int | None = None
    """Have each reply judged this many times."""
    where: tuple[str, ...] = ()
    """COLUMN=VALUE[,VALUE]: keep only the items of these groups. May be repeated."""
    limit: int | None = None
    """Take a seeded, stratified sample of this many items."""
    seed: int | None = None
    """The seed of samples and drawn items (default: 0)."""
    max_tokens: int | None = None
    """The token limit of a reply."""
    temperature: float | None = None
    """Sample at this temperature (default: 0, greedy)."""
    system: str | None = None
    """A system message."""
    data: Path | None = None
    """A local copy of the benchmark's data."""
    split: str | None = None
    """The split of the data."""
    skip_bad: bool = False
    """Drop bad rows and broken images."""
    fetch_urls: bool = False
    """Download the images that a data file names by URL."""
    shots: int | None = None
    """Put this many solved examples before each item."""
    circular: bool = False
    """Ask each question under every rotation of its options."""
    blind: bool = False
    """Leave the images out."""
    treatment: tuple[str, ...] = ()
    """Restyle the images (see `snellen list treatments`). May be repeated."""
    max_pixels: int | None = None
    """Shrink larger images to this many pixels, for every model alike."""
    absent: tuple[str, ...] = ()
    """Also ask each picture for this object, which it doesn't show. May be repeated."""
    box: str | None = None
    """The box convention of models that have no ,box= of their own (default: by family)."""
    grid: int | None = None
    """Draw a labelled grid of this many cells a side, and ask for cells in place of a box."""
    repeats: int | None = None
    """Ask each item this many times."""

    def __post_init__(self) -> None:
        _at_least(self, 1, "limit", "max_tokens", "max_pixels", "repeats", "judge_repeats")
        _at_least(self, 0, "shots")
        _check_switches(self)
        for name in ("repeats", "judge_repeats"):
            if (getattr(self, name) or 0) > MAX_REPEATS:
                raise InputError(f"{_flag(name)} must be {MAX_REPEATS} or less")
        _at_least(self, 2, "grid")
        if (self.grid or 0) > len(LETTERS):
            raise InputError(f"--grid must be {len(LETTERS)} or less, not {self.grid}")
        _at_least(self, 0, "temperature", kind=float)
        _at_least(self, -(2**63), "seed")
        if self.method not in (None, *typing.get_args(Method)):
            raise unknown_name("method", str(self.method), typing.get_args(Method))


@dataclass(frozen=True, kw_only=True)
class Execution:
    """How the calls are made. None of this changes a score."""

    store: Path = DEFAULT_STORE
    """The folder of recorded calls and runs."""
    concurrency: int | None = None
    """The most requests in flight for each model (default: found by itself)."""
    batch_size: int | None = None
    """The batch size of a local model (default: found by itself)."""
    fresh: bool = False
    """Ask again, even where a reply is on record."""
    ask_again: tuple[str, ...] = ()
    """Ask again for only the items of this status, such as refused. May be repeated."""
    budget: float | None = None
    """Stop before this command spends more than this many US dollars."""
    batch: bool = False
    """Use the provider's half-price batch API. The command can be left and run again."""
    workers: int | None = None
    """Run this many replicas of a local model with Ray, each on its share of GPUs or cores."""
    ray: str | None = None
    """Put the workers on the Ray cluster at this address: HOST:PORT, or auto."""
    shard: str | None = None
    """I/N: only record the replies of share I (from 0) of N. The plain command then scores."""
    quiet: bool = False
    """Show no progress."""

    def __post_init__(self) -> None:
        _at_least(self, 1, "concurrency", "batch_size", "workers")
        _at_least(self, 0, "budget", kind=float)
        _check_switches(self)
        for status in self.ask_again:
            if status not in STATUSES:
                raise unknown_name("status for --ask-again:", str(status), STATUSES)
        if self.share[1] > 1 and self.batch:
            raise InputError("--batch sends all requests from one process: leave out --shard")

    @property
    def share(self) -> tuple[int, int]:
        """The shard's number, and how many there are."""
        found = re.fullmatch(
            r"(\d{1,9})/(\d{1,9})", str("0/1" if self.shard is None else self.shard)
        )
        if not found or int(found[1]) >= int(found[2]):
            raise InputError(
                f'--shard takes I/N with I from 0 to N-1, as in 0/4, not "{self.shard}"'
            )
        return int(found[1]), int(found[2])

    def refuse_shard(self, what: str) -> None:
        if self.shard is not None:
            raise InputError(f"{what} can't be split: leave out --shard")


def given_flags(options: Options | Execution) -> dict[str, str]:
    """The flag of each field that is not at its default, by the field's name."""
    changed = (each for each in fields(options) if getattr(options, each.name) != each.default)
    return {each.name: _flag(each.name) for each in changed}


def from_keywords(keywords: dict[str, Any]) -> tuple[Options, Execution]:
    known = {field.name: kind for kind in (Options, Execution) for field in fields(kind)}
    given: dict[type, dict[str, Any]] = {Options: {}, Execution: {}}
    for name, value in keywords.items():
        if name not in known:
            raise unknown_name("option", name, known)
        if value is not None:
            convert: Callable[[Any], Any] = _CONVERSIONS.get(name, lambda same: same)
            given[known[name]][name] = convert(value)
    return Options(**given[Options]), Execution(**given[Execution])


def _one_or_many(names: Any) -> tuple[Any, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _where_flags(given: Any) -> tuple[str, ...]:
    """From the flag's text, a list of those, or a dict of each column's value or values."""
    if not isinstance(given, Mapping):
        return tuple(map(str, _one_or_many(given)))
    flags = []
    for column, values in given.items():
        several = isinstance(values, Iterable) and not isinstance(values, str)
        flags += [f"{column}={value}" for value in (values if several else [values])] or [column]
    return tuple(flags)


_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "store": Path,
    "data": Path,
    "prompt": os.fspath,
    "rubric": os.fspath,
    "treatment": _one_or_many,
    "where": _where_flags,
    "absent": _one_or_many,
    "ask_again": _one_or_many,
    "protocol": os.fspath,
}


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _check_switches(options: Options | Execution) -> None:
    """From Python, `blind="no"` would count as true."""
    for each in fields(options):
        if each.type is bool and (value := getattr(options, each.name)) not in (True, False):
            raise InputError(f"{each.name} takes True or False, not {value!r}")


def _at_least(options: object, least: int, *names: str, kind: type = int) -> None:
    for name in names:
        value = getattr(options, name)
        if value is None:
            continue
        flag = _flag(name)
        fits = isinstance(value, int) or (kind is float and isinstance(value, float))
        if not (fits and abs(value) < 2**63):
            raise InputError(f"{flag} takes a {'whole ' * (kind is int)}number, not {value!r}")
        if value < least:
            raise InputError(f"{flag} must be {least} or more, not {value}")
