"""What a user can set. Each field is a flag of `snellen run` and a keyword of `snellen.run`."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar, get_args, get_origin

from snellen.core.errors import InputError, unknown_name
from snellen.core.naming import Naming
from snellen.core.protocol import SETTINGS
from snellen.core.result import STATUSES
from snellen.core.setting import Setting

DEFAULT_STORE = Path("snellen-runs")

_FLAGS = [setting for setting in SETTINGS.values() if setting.help]
T = TypeVar("T")


def _with_protocol_flags(options: type[T]) -> type[T]:
    """Make the class a dataclass, with one more field for each flag that `Protocol` declares."""
    for setting in _FLAGS:
        kind, unset = setting.flag_type or setting.field_type, None
        if kind is bool or get_origin(kind) is tuple:
            unset = kind()
        options.__annotations__[setting.flag] = kind | None if unset is None else kind
        setattr(options, setting.flag, field(default=unset, metadata={"help": setting.help}))
    return dataclass(frozen=True, kw_only=True)(options)


@_with_protocol_flags
class Options:
    """Changes to the protocol. What is left unset comes from the benchmark."""

    protocol: str | None = None
    """A protocol of the benchmark (default: standard), or a protocol file."""
    data: Path | None = None
    """A local copy of the benchmark's data."""
    split: str | None = None
    """The split of the data."""
    kind: str | None = None
    """The answer kind of your own data (see `snellen list kinds`; default: from the answers)."""
    metric: str | None = None
    """The headline: any metric of the run, such as perception, field.total, pass@4 or majority."""
    fetch_urls: bool = False
    """Download the images that a data file names by URL."""
    blind: bool = False
    """Leave the images out."""
    box: str | None = None
    """The box convention of models that have no ,box= of their own (default: by family)."""

    if TYPE_CHECKING:
        __dataclass_fields__: ClassVar[dict[str, Any]]

        def __init__(self, **flags: Any) -> None: ...
        def __getattr__(self, flag: str) -> Any: ...

    def __post_init__(self) -> None:
        _check_switches(self)
        for setting in _FLAGS:
            _check(setting, getattr(self, setting.flag))


@dataclass(frozen=True, kw_only=True)
class Execution:
    """How the calls are made. None of this changes a score."""

    store: Path = DEFAULT_STORE
    """The folder of recorded calls and runs."""
    name: str | None = None
    """Your name for the model. Results show it, and commands take it in place of a run's id."""
    tag: tuple[str, ...] = ()
    """KEY=VALUE, kept with the runs, such as step=500. May be repeated."""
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
    log_to: tuple[str, ...] = ()
    """Also log to tensorboard:DIR, mlflow[:EXPERIMENT] or wandb[:PROJECT]. May be repeated."""
    quiet: bool = False
    """Show no progress."""

    def __post_init__(self) -> None:
        for name in ("concurrency", "batch_size", "workers"):
            _check(Setting(flag=name, field_type=int, least=1), getattr(self, name))
        _check(Setting(flag="budget", field_type=float, least=0), self.budget)
        _check_switches(self)
        Naming.now(self.name, self.tag)  # Checks them before any work is done.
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
    known = {each.name: (kind, each.type) for kind in (Options, Execution) for each in fields(kind)}
    given: dict[type, dict[str, Any]] = {Options: {}, Execution: {}}
    for name, value in keywords.items():
        if name in ("tag", "tags"):
            given[Execution]["tag"] = given[Execution].get("tag", ()) + tag_flags(value)
            continue
        if name not in known:
            raise unknown_name("option", name, known)
        if value is not None:
            kind, wanted = known[name]
            given[kind][name] = _where_flags(value) if name == "where" else _as_type(value, wanted)
    return Options(**given[Options]), Execution(**given[Execution])


def _as_type(value: Any, wanted: Any) -> Any:
    """Convert a Python argument to what the command line would have parsed."""
    if get_origin(wanted) is tuple:
        return _one_or_many(value)
    if Path in (wanted, *get_args(wanted)):
        return Path(value)
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _one_or_many(names: Any) -> tuple[Any, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def tag_flags(given: Any) -> tuple[str, ...]:
    """From the flag's text, a list of those, or a dict."""
    if isinstance(given, Mapping):
        return tuple(f"{key}={'' if value is None else value}" for key, value in given.items())
    return _one_or_many(given or ())


def _where_flags(given: Any) -> tuple[str, ...]:
    """From the flag's text, a list of those, or a dict of each column's value or values."""
    if not isinstance(given, Mapping):
        return tuple(map(str, _one_or_many(given)))
    flags = []
    for column, values in given.items():
        several = isinstance(values, Iterable) and not isinstance(values, str)
        flags += [f"{column}={value}" for value in (values if several else [values])] or [column]
    return tuple(flags)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _check_switches(options: Options | Execution) -> None:
    """From Python, `blind="no"` would count as true."""
    for each in fields(options):
        if each.type is bool and (value := getattr(options, each.name)) not in (True, False):
            raise InputError(f"{each.name} takes True or False, not {value!r}")


def _count_advice(flag: str, value: Any) -> str:
    """lmms-eval reads a limit below 1 as a share of the items."""
    if flag != "--limit" or not (isinstance(value, float) and 0 < value < 1):
        return ""
    return (
        f". It counts items: for {100 * value:g}% of 1,000, write --limit "
        f"{max(1, round(1000 * value))}. `snellen list benchmarks` shows their sizes."
    )


def _check(setting: Setting, value: Any) -> None:
    """Refuse a value that isn't one of the flag's choices, or a number within its bounds."""
    if value is None or setting.flag_type:
        return
    kind, flag = setting.field_type, _flag(setting.flag)
    if get_origin(kind) is Literal and value not in get_args(kind):
        raise unknown_name(setting.flag, str(value), get_args(kind))
    whole = int in (kind, *get_args(kind))
    if whole or float in (kind, *get_args(kind)):
        if not (isinstance(value, int if whole else int | float) and abs(value) < 2**63):
            wanted = "a whole number" if whole else "a number"
            raise InputError(f"{flag} takes {wanted}, not {value!r}{_count_advice(flag, value)}")
        if error := setting.bounds_error(value):
            raise InputError(f"{flag} {error}")
