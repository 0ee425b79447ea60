"""The majority vote over an item's repeats."""

from collections.abc import Sequence
from statistics import fmean

from snellen.answers.registry import kind_of
from snellen.core.result import Result


def majority_score(result: Result, scores: Sequence[float]) -> float:
    """Return the score of the commonest answer. `scores` has one for each attempt.

    A reply with no answer doesn't vote. A tie gets the mean of the tied answers' scores.
    """
    kind = kind_of(result.case)
    votes: dict[str, list[float]] = {}
    for attempt, score in zip(result.attempts, scores, strict=True):
        if attempt.reading and (answer := attempt.reading.answer) is not None:
            if answer not in votes:
                same = (each for each in votes if kind.same_answer(answer, each, result.case))
                answer = next(same, answer)
            votes.setdefault(answer, []).append(score)
    if not votes:
        return fmean(scores)
    most = max(map(len, votes.values()))
    return fmean(fmean(each) for each in votes.values() if len(each) == most)
