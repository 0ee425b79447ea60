"""Plans `--prompt best`: the list of prompts, and the unscored items on which they are tried."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice

from msgspec.structs import replace

from snellen.answers.registry import kinds_in
from snellen.asking.prompts import find_prompt
from snellen.asking.render import check_slots, render_text
from snellen.asking.requests import can_ask
from snellen.asking.sample import seeded_order, units_of
from snellen.benchmarks.benchmark import Benchmark
from snellen.core.errors import InputError
from snellen.core.item import Case
from snellen.core.protocol import Prompt, Protocol
from snellen.planning.examples import Questions
from snellen.planning.kinds import with_kinds
from snellen.scoring.verdicts import covers

SEARCH_ITEMS = 32
_FEWEST = 2
_GENERAL = (
    "paraphrase-1", "paraphrase-2", "ask-twice", "step-by-step", "digits", "spelled-out",
    "answer-cue",
)  # fmt: skip


def held_out(cases: Sequence[Case], protocol: Protocol, examples: Questions) -> list[Case]:
    """Take units from the end of the seeded order, so that `--limit` keeps its usual sample."""
    units = reversed(seeded_order(units_of(cases), protocol.seed))
    usable = [
        unit
        for unit in units
        if all(c.gold and can_ask(c.item, protocol) and c not in examples for c in unit)
    ]
    if len(usable) < 4 * _FEWEST:
        raise InputError(
            f"--prompt best tries the prompts on a quarter of the items at most, and needs "
            f"{4 * _FEWEST} with gold answers. {protocol.benchmark} has {len(usable)}."
        )
    return [case for unit in islice(usable, min(SEARCH_ITEMS, len(usable) // 4)) for case in unit]


def prompts_to_try(
    protocol: Protocol, benchmark: Benchmark, cases: Sequence[Case]
) -> tuple[Prompt, ...]:
    """The protocol's prompt comes first. One that asks these items the same way is left out."""
    _check(protocol, cases)
    assert protocol.prompt_search
    if stated := protocol.prompt_search.prompts:
        for prompt in stated:
            check_slots(prompt, (case.item for case in cases))
        return stated
    distinct: dict[tuple[str, ...], Prompt] = {}
    for prompt in (protocol.prompt, *_others(protocol, benchmark, cases)):
        texts = tuple(render_text(case.item, prompt) for case in cases)
        distinct.setdefault((prompt.images, *texts), prompt)
    if len(distinct) < 2:
        raise InputError(f"--prompt best: no other prompt fits the items of {protocol.benchmark}")
    return tuple(distinct.values())


def _others(protocol: Protocol, benchmark: Benchmark, cases: Sequence[Case]) -> Iterable[Prompt]:
    kinds, official = kinds_in(cases), benchmark.all_protocols["official"]
    # No general prompt asks for coordinates, or for a kind that has no instruction to reword.
    if not any(k.short or (k.instruction and not k.coordinates) for k in kinds):
        return
    prompts = [replace(official.prompt, name="official")] if official.method == "generate" else []
    for prompt in prompts + [find_prompt(name, protocol.prompt) for name in _GENERAL]:
        with suppress(InputError):
            prompt = replace(prompt, box=prompt.box or protocol.prompt.box)
            fitted = with_kinds(replace(protocol, prompt=prompt), cases)
            for kind in kinds:
                kind.check_protocol(fitted)
            yield fitted.prompt


def _check(protocol: Protocol, cases: Sequence[Case]) -> None:
    if protocol.method == "rank":
        raise InputError("--prompt best tries instructions, which the method rank doesn't give")
    rubric = protocol.rubric
    decides = rubric and rubric.score == "score" and rubric.verdict != "option"
    if rubric and decides and not protocol.judge and any(covers(rubric, c) for c in cases):
        raise InputError(f"--prompt best needs scores, and {protocol.benchmark} needs a --judge")
