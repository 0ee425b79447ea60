"""All that can change a score, but the model.

A protocol's id leaves out fields at their defaults, so that a field added later keeps old ids
valid. For the same reason no default here may ever change.
"""

from functools import cache
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Struct

from snellen.core.call import Method
from snellen.core.hashing import digest

MAX_REPEATS = 1_000_000
"""For the flag and the protocol file alike, so that every exported file can be read back."""

UNNAMED_JUDGE = "the grades"
"""Opens the `judge_name` of imported grades whose file names no judge."""


class Prompt(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Templates with `{slots}`. A line whose slots are all empty is dropped."""

    name: str = ""
    choice: str = "{question}"
    """For an item with options."""
    open: str = "{question}"
    """For an item without."""
    box: str = ""
    """For an item that asks for a box, in place of `open`."""
    option: str = "{label}. {text}"
    separator: str = "\n"
    """Between options."""
    labels: Literal["letters", "digits", "none"] = "letters"
    """With `none` the options are hidden, and a reply must name one in its own words."""
    answer: str = "{answer}"
    """The form of reply that it demands: for few-shot examples and the `strict` parser."""
    continuation: str = "{text}"
    """What is ranked for each option: its `{text}`, its `{label}`, or both."""
    images: Literal["placed", "first", "only-first"] = "placed"
    """At their markers; all before the text; or only the first one, before the text."""


class Metric(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """How items become one figure. By default, a mean of units within strata and over strata."""

    name: str = "accuracy"
    score: str = "score"
    """Which of an item's named scores is read."""
    units: Literal["each", "all", "mean-and-all", "f1", "precision", "recall"] = "each"
    """`each` item counts alone; a unit counts if `all` of it is right; `mean-and-all` is the
    mean of those two. The rest treat a gold "yes" as the positive class.
    """
    where: dict[str, tuple[str, ...]] = {}
    """Only items that have one of these values in each of these groups."""
    macro: tuple[str, ...] = ()
    """Groups, outermost first, whose values weigh the same whatever their size."""
    summed: bool = False
    """Add the strata up instead of taking their mean."""
    scale: float = 100.0
    bounds: tuple[float, float] = (0.0, 1.0)
    """The range of a score, before scaling."""
    over: Literal["all", "questions", "present", "absent"] = "all"
    """Every item; those that ask for no box; or objects that are in their picture, or are not."""
    lacking: Literal["zero", "left-out", "zero-if-unanswered"] = "zero"
    """What becomes of an attempt that has no such score. With `zero-if-unanswered`, one that
    has no scores at all counts as 0, and one that has only other scores is left out.
    """
    between: tuple[float, float] | None = None
    """Count whether the score is at least the first and less than the second."""
    median: bool = False
    """Short for `aggregator="median"`."""
    aggregator: str = "mean"
    """How items add up: an `Aggregator` of the entry-point group `snellen.metrics`."""
    lower_is_better: bool = False
    """An attempt that lacks the score then counts as the top of `bounds`, not as 0."""

    @property
    def aggregator_name(self) -> str:
        return "median" if self.median else self.aggregator

    @property
    def is_mean(self) -> bool:
        return self.aggregator_name == "mean"

    @property
    def digits(self) -> int:
        """The decimal places worth showing."""
        return 3 if self.scale * (self.bounds[1] - self.bounds[0]) < 10 else 1


class Rubric(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """What a judge is asked, about which replies, and how its verdict counts."""

    name: str = ""
    template: str
    """With the slots `{question}`, `{options}`, `{reference}` and `{reply}`."""
    reminder: str = "Write only the verdict."
    """Added when a verdict couldn't be read."""
    verdict: Literal["fraction", "grade", "right-or-wrong", "option"] = "fraction"
    """A number from 0 to `top`, a whole such number, one of two words, or an option's letter."""
    top: Annotated[float, msgspec.Meta(gt=0)] = 1.0
    items: Literal["open", "all", "unreadable", "described"] = "open"
    """Those without options; all; choices that the parser couldn't read; or found objects."""
    score: str = "score"
    """The item's `score`, scaled to 1. Under another name it stands, as given, beside that."""
    max_tokens: int = 8192
    temperature: float = 0.0


class Data(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    fingerprint: str = ""
    """Of the chosen items: their text, images and gold answers."""
    items: int = 0
    split: str | None = None
    source: str = ""
    revision: str | None = None
    mapping: str = ""
    """The path of the TOML mapping that declared the benchmark, if one did."""


class Protocol(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    name: str = "standard"
    benchmark: str = ""
    data: Data = Data()
    where: dict[str, tuple[str, ...]] = {}
    """Only items that have one of these values in each of these groups. It precedes `limit`."""
    limit: int | None = None
    seed: int = 0
    skip_bad: bool = False
    absent: tuple[str, ...] = ()
    """Objects that each picture is also asked for, unless the data has them in it."""
    until_decided: bool = False
    """The items end where a sequential test stopped, so intervals must allow for its looks."""
    largest_cluster: float = 0.0
    """Its weight, among all the items that such a test might have reached."""

    method: Method = "generate"
    prompt: Prompt = Prompt()
    system: str | None = None
    shots: int = 0
    examples: str | None = None
    """The fingerprint of the few-shot examples."""
    circular: bool = False
    """Snellen rotates the options. (Where the data holds the rotations, they are units.)"""
    treatments: tuple[str, ...] = ()
    editor: str | None = None
    """The label and id of the image editor that restyles, in place of a filter."""
    edit_instruction: str = ""
    max_pixels: int | None = None
    media: tuple[str, ...] = ()
    """`tag@version` of the step that converts each of the items' media to pictures and text."""
    grid: int | None = None
    """A labelled grid of this many cells a side is drawn, and cells are asked for, not a box."""
    max_tokens: int | None = None
    temperature: float = 0.0
    repeats: int = 1

    parser: str = "shared"
    """With `@version` once it is resolved; the scorer likewise."""
    guess: Literal["never", "per-item", "sequence"] = "never"
    """A peer's random pick for an unreadable choice: seeded by the item's id, or drawn in the
    order of the data from one generator.
    """
    guess_seed: int = 0
    boxes_read_as: str | None = None
    """A convention that overrules the one in which the model was asked for boxes."""
    scorer: str = "match"
    rubric: Rubric | None = None
    judge: str | None = None
    """The id of the judge's model. A rubric without one leaves its items `unscored`."""
    judge_name: str = ""
    judge_repeats: int = 1
    metrics: tuple[Metric, ...] = (Metric(),)
    """The first is the headline."""

    unknown: tuple[str, ...] = ()
    """The fields that an imported file doesn't state."""

    def essence(self) -> dict[str, Any]:
        """The fields that the id covers. Names and locations change no score."""
        fields: dict[str, Any] = _departures(self)
        fields.pop("name", None)
        fields.pop("benchmark", None)
        fields.pop("judge_name", None)
        fields.setdefault("prompt", {}).pop("name", None)
        fields.get("rubric", {}).pop("name", None)
        fields["data"] = self.data.fingerprint
        return fields

    @property
    def id(self) -> str:
        return digest(self.essence())[:12]


def _departures(value: Any) -> Any:
    """Plain data without what equals its default. (`omit_defaults` goes by identity.)"""
    if isinstance(value, Struct):
        defaults = _defaults(type(value))
        return {
            name: _departures(each)
            for name, each in msgspec.structs.asdict(value).items()
            if each != defaults[name]
        }
    if isinstance(value, tuple):
        return [_departures(each) for each in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


@cache
def _defaults(kind: type[Struct]) -> dict[str, Any]:
    return {
        field.name: field.default_factory() if callable(field.default_factory) else field.default
        for field in msgspec.structs.fields(kind)
    }


def spelled_out(value: Any) -> Any:
    """A protocol, or a part of one, as plain data with its defaults written out."""
    if isinstance(value, Struct):
        return spelled_out(msgspec.structs.asdict(value))
    if isinstance(value, dict):
        return {key: spelled_out(each) for key, each in value.items()}
    return [spelled_out(each) for each in value] if isinstance(value, tuple) else value


def where_text(protocol: Protocol) -> str:
    """As in `family=bar,pie and size=3`."""
    return " and ".join(f"{column}={','.join(each)}" for column, each in protocol.where.items())


def traits(protocol: Protocol) -> list[str]:
    """What most often sets a protocol apart, in a few words."""
    parser = protocol.parser.partition("@")[0]
    found = (
        protocol.name,
        "imported" if protocol.unknown else "",
        "" if protocol.method == "generate" else protocol.method,
        "" if protocol.prompt.name in ("", protocol.name) else f"prompt {protocol.prompt.name}",
        f"{protocol.shots}-shot" if protocol.shots else "",
        "" if parser in ("shared", "rank-sum", protocol.name) else f"parser {parser}",
        f"where {where_text(protocol)}" if protocol.where else "",
        *protocol.treatments,
        "circular" if protocol.circular else "",
        f"grid {protocol.grid}" if protocol.grid else "",
        f"seed {protocol.seed}" if protocol.seed else "",
        f"judge: {protocol.judge_name}" if protocol.judge else "",
    )
    return [trait for trait in found if trait]
