"""Checks a published data set against what its authors state: its size, and its own answers."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from snellen.answers.registry import kind_of
from snellen.benchmarks.benchmark import Benchmark, Wanted
from snellen.core.call import Call, Reply
from snellen.core.errors import BadImage, InputError
from snellen.core.item import Case, Dataset
from snellen.core.protocol import Protocol
from snellen.core.wording import count, shortened
from snellen.scoring.assess import Assessor

_MOST_LISTED = 3


def load_warnings(
    benchmark: Benchmark, wanted: Wanted, dataset: Dataset, cases: Sequence[Case]
) -> tuple[str, ...]:
    """Return warnings about the size of the data set and the gold answers of these cases."""
    if dataset.drawn or not (benchmark.items or benchmark.tested_on):
        return ()
    return (*_wrong_count(benchmark, wanted, dataset), *_gold_not_right(benchmark, wanted, cases))


def _wrong_count(benchmark: Benchmark, wanted: Wanted, dataset: Dataset) -> Iterable[str]:
    published = benchmark.items.get(wanted.split or "")
    if published and len(dataset.cases) != published:
        yield (
            f"{benchmark.name} has {count(len(dataset.cases), 'item')} in {dataset.source}, but "
            f"its split {wanted.split} is published with {published:,}. "
            "The score may not be comparable with published ones."
        )


def _gold_not_right(benchmark: Benchmark, wanted: Wanted, cases: Sequence[Case]) -> Iterable[str]:
    protocols = benchmark.all_protocols
    protocol = protocols.get(wanted.protocol, protocols["standard"])
    if protocol.method != "generate":
        protocol = protocols["standard"]
    if protocol.method != "generate":
        return
    assessor = Assessor(replace(protocol, rubric=None))
    answered = [case for case in cases if case.gold]
    if wrong := [case for case in answered if not _gold_is_right(case, protocol, assessor)]:
        listed = (
            f'{case.item.id} ("{shortened(case.gold[0], 30)}")' for case in wrong[:_MOST_LISTED]
        )
        yield (
            f"{benchmark.name}: the gold answer, given as the reply, doesn't score full marks on "
            f"{len(wrong):,} of {count(len(answered), 'item')}, such as {', '.join(listed)}. "
            "The data or the scoring rule is at fault there, so the score may be too low."
        )


def _gold_is_right(case: Case, protocol: Protocol, assessor: Assessor) -> bool:
    for gold in dict.fromkeys(case.gold):
        ordered = replace(case, gold=(gold, *(each for each in case.gold if each != gold)))
        try:
            reply = Reply(text=kind_of(case).example_reply(ordered, protocol))
            scores = assessor.assess(case, "", Call(key="", at=0, reply=reply)).scores
        except (BadImage, InputError):  # The run reports a missing picture or extra.
            return True
        except (ValueError, IndexError):  # The answer names no option.
            continue
        score = scores.get("score", 0.0)
        # Where several people answered and disagree, the rule may allow no more than a part.
        if score > 1 - 1e-6 or (score > 0 and len(case.gold) > 1):
            return True
    return False
