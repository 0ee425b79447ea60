"""Counts the replies that the rules can't be sure of, and how far a judge could move the score."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from snellen.core.protocol import Protocol
from snellen.core.result import Attempt, Result
from snellen.core.wording import count, number
from snellen.results.figures import figure


class Doubts(Struct, frozen=True):
    replies: int
    """They count as wrong."""
    bounds: tuple[float, float] | None
    """The headline figure as it is, and with all of them right. The lower comes first."""


def doubts(results: Sequence[Result], protocol: Protocol) -> Doubts | None:
    replies = sum(attempt.in_doubt for result in results for attempt in result.attempts)
    if not replies:
        return None
    accepted = [Result(r.case, tuple(map(_accepted, r.attempts))) for r in results]
    now, best = (figure(each, protocol.metrics[0], protocol) for each in (results, accepted))
    if now is None or best is None:
        return Doubts(replies, None)
    return Doubts(replies, (min(now.value, best.value), max(now.value, best.value)))


def _accepted(attempt: Attempt) -> Attempt:
    return replace(attempt, scores=attempt.scores | {"score": 1.0}) if attempt.in_doubt else attempt


def doubt_lines(found: Doubts | None, protocol: Protocol, run_id: str) -> list[str]:
    if found is None:
        return []
    headline = protocol.metrics[0]
    line = f"{count(found.replies, 'doubtful reply counts', 'doubtful replies count')} as wrong."
    if found.bounds and found.bounds[0] != found.bounds[1]:
        low, high = (number(end, headline.digits) for end in found.bounds)
        line += f" With a judge's verdicts on them, {headline.name} lies between {low} and {high}."
    return [f"{line} To judge only those: `snellen score {run_id} --judge MODEL --rubric doubtful`"]
