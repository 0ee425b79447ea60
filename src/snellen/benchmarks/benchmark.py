"""What a benchmark declares."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from snellen.asking.prompts import built_in
from snellen.core.item import Dataset
from snellen.core.protocol import Metric, Prompt, Protocol

if TYPE_CHECKING:
    from snellen.datasets.row import Table

ROOM_TO_REASON = 8192
"""The standard token limit: high, so that a reasoning model gets to its answer."""

STANDARD = Protocol(prompt=built_in("standard"), max_tokens=ROOM_TO_REASON)

CIRCULAR = (Metric(name="circular", units="all"), Metric(name="passes"))
"""A question counts if all of its rotations are right; beside that, the share of right passes."""


def prompt(name: str) -> Prompt:
    """A benchmark's or a peer's prompt, from prompts.toml beside this file."""
    return built_in(name, Path(__file__).with_name("prompts.toml"))


LMMS_EVAL = Protocol(prompt=prompt("lmms-eval"), max_tokens=256, parser="lmms-eval", scorer="exact")
"""What most tasks of lmms-eval share. Its token limit is the default one."""

VLMEVALKIT = Protocol(prompt=prompt("vlmevalkit"), max_tokens=ROOM_TO_REASON, parser="vlmevalkit")
"""VLMEvalKit leaves the token limit to each model's wrapper, so this one is the standard's."""


class Wanted(Struct, frozen=True, kw_only=True):
    """Which data a run asks a benchmark for."""

    split: str | None = None
    data: Path | None = None
    """The user's local copy."""
    seed: int = 0
    count: int | None = None
    """How many items the run needs, for a benchmark that draws them. Others give all they have."""
    protocol: str = "standard"
    """For the few benchmarks whose protocols order the options differently."""
    fetch_urls: bool = False


class Benchmark(Struct, frozen=True, kw_only=True):
    name: str
    title: str = ""
    citation: str = ""
    load: Callable[[Wanted], Dataset]
    protocols: dict[str, Protocol] = {}
    """By name. `standard` is `STANDARD` unless it is given, and `official` is `standard`."""
    splits: tuple[str, ...] = ()
    """The first is the default."""
    example_split: str | None = None
    """Where few-shot examples come from. Without one, they come from items that aren't scored."""

    @property
    def all_protocols(self) -> dict[str, Protocol]:
        standard = self.protocols.get("standard", STANDARD)
        return {"standard": standard, "official": standard, **self.protocols}

    def cases_of(self, table: "Table", wanted: Wanted | None = None) -> Dataset | None:
        """The cases of a result file's rows, without images, under the ids that a run gives them.

        The columns may be the Hub's or VLMEvalKit's. None if this is no published data set.
        """
        from snellen.benchmarks.published import Published

        if not isinstance(self.load, Published):
            return None
        return self.load.cases_of(table, wanted or Wanted(split=self.splits[0]))

    def fetch(self, split: str | None = None) -> Dataset:
        """Downloads a split and the one that has the examples, so that a run needs no network."""
        from snellen.datasets.sources.hub import whole_splits

        with whole_splits():
            if self.example_split:
                self.load(Wanted(split=self.example_split))
            return self.load(Wanted(split=split or next(iter(self.splits), None)))
