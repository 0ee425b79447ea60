"""Applies a judge's verdicts to an attempt's status and scores."""

from collections import Counter
from statistics import fmean

from msgspec.structs import replace

from snellen.core.item import Case
from snellen.core.protocol import Protocol, Rubric
from snellen.core.registry import Name
from snellen.core.result import LEFT_OUT, Attempt, Reading, Verdict
from snellen.parsing.verdicts import NO_OPTION
from snellen.scoring.rubric import judged_text


def covers(rubric: Rubric, case: Case) -> bool:
    """Whether the rubric could apply to a reply to this case."""
    match rubric.items:
        case "open" | "doubtful":
            return bool(case.gold) and not case.item.options
        case "unreadable":
            return bool(case.gold and case.item.options)
        case "described":
            return bool(case.reference)
        case "all":
            return bool(case.gold)


def is_judgeable(rubric: Rubric, case: Case, attempt: Attempt) -> bool:
    """Return whether a judge has graded the attempt or would. An empty reply isn't judged."""
    if attempt.verdicts:
        return True
    if rubric.items == "unreadable" and attempt.status not in ("unreadable", *LEFT_OUT):
        return False
    if rubric.items == "doubtful" and not attempt.doubtful:
        return False
    return covers(rubric, case) and bool(judged_text(rubric, attempt))


def with_verdicts(
    attempt: Attempt, case: Case, protocol: Protocol, verdicts: tuple[Verdict, ...]
) -> Attempt:
    """Add verdicts to an attempt that rules have scored. It is `pending` while any is missing."""
    rubric = protocol.rubric
    if rubric is None or not (case.gold or case.reference or verdicts):
        return attempt
    decides = rubric.score == "score" and rubric.verdict != "option"
    if decides and case.gold:
        # Keep the rule's score under the scorer's name.
        by_rule = {Name.parse(protocol.scorer).base: attempt.scores.get("score", 0.0)}
        attempt = replace(attempt, scores=attempt.scores | by_rule)
    selected = {"unreadable": attempt.status == "unreadable", "doubtful": attempt.doubtful}
    if not selected.get(rubric.items, True) or not (verdicts or covers(rubric, case)):
        return attempt
    if decides:
        others = {name: score for name, score in attempt.scores.items() if name != "score"}
        attempt = replace(attempt, scores=others)
    if protocol.judge is None:
        return replace(attempt, status="unscored") if decides else attempt
    if not (verdicts or judged_text(rubric, attempt)):
        return attempt
    attempt = replace(attempt, verdicts=verdicts)
    if any(verdict.value is None for verdict in verdicts):
        return replace(attempt, status="failed")
    if len(verdicts) < protocol.judge_repeats:
        return replace(attempt, status="pending")
    return _chosen(attempt, case) if rubric.verdict == "option" else _graded(attempt, case, rubric)


def score_for(value: float | str, rubric: Rubric, case: Case) -> float:
    """Convert a verdict, or a person's label, to the score that the rubric sets."""
    if isinstance(value, str):
        return float(value in case.gold)
    return value / rubric.top if rubric.score == "score" else value


def _graded(attempt: Attempt, case: Case, rubric: Rubric) -> Attempt:
    mean = fmean(score_for(verdict.value or 0.0, rubric, case) for verdict in attempt.verdicts)
    if rubric.score != "score":
        return replace(attempt, scores={**attempt.scores, rubric.score: mean})
    kept = attempt.status in ("refused", "truncated") and mean == 0
    return replace(
        attempt,
        status=attempt.status if kept else "answered",
        scores={"score": mean, **attempt.scores},
    )


def _chosen(attempt: Attempt, case: Case) -> Attempt:
    """Take the option that more than half of the verdicts name, if there is one."""
    letter, votes = Counter(str(each.value) for each in attempt.verdicts).most_common(1)[0]
    if letter == NO_OPTION or 2 * votes <= len(attempt.verdicts):
        return attempt
    scores = {"score": float(letter in case.gold)}
    return replace(attempt, status="answered", reading=Reading(letter, "judge"), scores=scores)
