"""Sums the tokens, cost and latency of a run's calls, and counts their notes."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from statistics import median

from msgspec import Struct
from msgspec.structs import asdict

from snellen.core.call import Call, FailedTry, InnerCall, Usage, total_usage
from snellen.core.result import Result


class Spending(Struct, frozen=True, kw_only=True):
    usage: dict[str, int] | None
    cost: float | None
    judge_cost: float | None
    failed_tries: dict[str, float | None] | None
    """The `count` and `cost` of the model's billed tries that brought no reply. Part of `cost`."""
    latency: dict[str, float] | None
    """Seconds a call: `median` and `p95`."""
    served_by: list[str]
    notes: dict[str, int]
    """How many calls had each kind of change or fallback."""


class Bill(Struct, frozen=True):
    usage: Usage | None
    cost: float | None


def spending(results: Sequence[Result]) -> Spending:
    asked = _asked(results)
    calls = [call for call in asked if call.reply]
    replies = [call.reply for call in calls if call.reply]
    billed = inner_calls(results) or bills(asked)
    usage = total_usage(each.usage for each in billed)
    verdicts = (verdict for r in results for a in r.attempts for verdict in a.verdicts)
    judged = {call.key: call for verdict in verdicts for call in verdict.calls}
    failed = [each for call in asked for each in call.failed_tries]
    seconds = sorted(call.seconds for call in calls if call.seconds is not None)
    kinds = ({note.partition(":")[0] for note in reply.notes} for reply in replies)
    return Spending(
        usage=asdict(usage) if usage else None,
        cost=total_cost(billed),
        judge_cost=total_cost(bills(judged.values())),
        failed_tries={"count": len(failed), "cost": total_cost(failed)} if failed else None,
        latency={"median": median(seconds), "p95": seconds[len(seconds) * 95 // 100]}
        if seconds
        else None,
        served_by=sorted({reply.served_by for reply in replies} - {""}),
        notes=dict(sorted(Counter(kind for each in kinds for kind in each).items())),
    )


def bills(calls: Iterable[Call]) -> list[Bill]:
    """Return a bill for each reply and for each failed try that was billed."""
    found = []
    for call in calls:
        if call.reply:
            found.append(Bill(call.reply.usage, call.cost))
        found += [Bill(each.usage, each.cost) for each in call.failed_tries]
    return found


def inner_calls(results: Sequence[Result]) -> list[InnerCall]:
    """Return the distinct member calls of a team's replies, and the billed ones of its failures."""
    calls = _asked(results)
    inner = {each.key: each for call in calls for each in call.inner if call.reply or each.usage}
    return list(inner.values())


def _asked(results: Sequence[Result]) -> Collection[Call]:
    attempts = (attempt for result in results for attempt in result.attempts)
    return {a.key: call for a in attempts if (call := a.call or a.billed_so_far)}.values()


def total_cost(calls: Collection[Bill | FailedTry | InnerCall]) -> float | None:
    """Sum the costs, or return None if any is unknown."""
    costs = [call.cost for call in calls if call.cost is not None]
    return sum(costs) if costs and len(costs) == len(calls) else None
