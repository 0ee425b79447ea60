"""Turns runs' answers into votes for each item's candidate answers."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from snellen.answers.registry import kind_of
from snellen.core.item import LETTERS, Case
from snellen.core.result import Attempt, Result
from snellen.stats.label_errors import Votes

GOLD = ""
"""Stands for any answer that is marked right."""

_MOST_OPEN_CHOICES = 20
_MOST_CANDIDATES = 12
_SAME_PLACE = 0.5

Shares = dict[str, float]


def is_right(result: Result | None) -> bool | None:
    """None if the item is missing or has no score."""
    score = result.score(_deciding(result.shown, result.case)) if result else None
    return None if score is None else score >= 0.5


def fixed_answers(case: Case) -> Sequence[str]:
    """Return the answers that the item allows. With very many, it counts as an open question."""
    fixed = kind_of(case).fixed_answers(case)
    return fixed if len(fixed) <= len(LETTERS) else ()


def collect_votes(
    cases: Mapping[str, Case], runs: Sequence[Mapping[str, Result]]
) -> tuple[Votes, list[list[str]]]:
    """Return the votes, and each item's candidates with `GOLD` first."""
    given = [_item_votes(case, [run.get(key) for run in runs]) for key, case in cases.items()]
    candidates = [_candidates(case, each) for case, each in zip(cases.values(), given, strict=True)]
    width = max(2, *map(len, candidates))
    shares = np.zeros((len(runs), len(cases), width))
    labels = np.full((len(cases), width), -1, np.intp)
    numbers: dict[str, int] = {"": 0}
    for at, (case, names, votes) in enumerate(zip(cases.values(), candidates, given, strict=True)):
        recurring = bool(fixed_answers(case))
        for place, name in enumerate(names):
            label = (name or case.gold[0]) if recurring else ""
            labels[at, place] = numbers.setdefault(label, len(numbers))
            shares[:, at, place] = [each.get(name, 0) for each in votes]
    open_choices = _open_choices(
        [each for case, each in zip(cases.values(), given, strict=True) if not fixed_answers(case)]
    )
    choices = [max(2, len(fixed_answers(case)) or open_choices) for case in cases.values()]
    return Votes(shares, labels, np.array(choices, float)), candidates


def _candidates(case: Case, votes: Sequence[Shares]) -> list[str]:
    if fixed := fixed_answers(case):
        return [GOLD, *(answer for answer in fixed if answer not in case.gold)]
    wrong = Counter(answer for each in votes for answer in each if answer != GOLD)
    return [GOLD, *(answer for answer, _ in wrong.most_common(_MOST_CANDIDATES))]


def _item_votes(case: Case, results: Sequence[Result | None]) -> list[Shares]:
    spellings: list[str] = []

    def usual(answer: str) -> str:
        if answer == GOLD or fixed_answers(case):
            return answer
        found = next((each for each in spellings if _are_same(answer, each, case)), None)
        if found is None:
            spellings.append(answer)
        return found or answer

    votes = []
    for result in results:
        repeats = [each for a in (result.attempts if result else ()) if (each := _shares(a, case))]
        shares: Shares = {}
        for answer, share in (pair for each in repeats for pair in each.items()):
            name = usual(answer)
            shares[name] = shares.get(name, 0) + share / len(repeats)
        votes.append(shares)
    return votes


def _shares(attempt: Attempt, case: Case) -> Shares:
    """A reply without an answer doesn't vote. Likelihoods split a vote over the options."""
    answer = attempt.reading.answer if attempt.reading else None
    if not answer or attempt.guessed or attempt.status != "answered":
        return {}
    names = case.item.classes or fixed_answers(case)
    reply = attempt.call.reply if attempt.call else None
    ranked = {
        name: each.logprob
        for name, each in zip(names, reply.likelihoods if reply else (), strict=False)
        if each.logprob is not None and math.isfinite(each.logprob)
    }
    # A parser that goes by the mean per token may favour another option than the sums do.
    if ranked and ranked.get(answer) == max(ranked.values()):
        odds: Shares = {}
        for name, logprob in ranked.items():
            key = GOLD if name in case.gold else name
            odds[key] = odds.get(key, 0) + math.exp(logprob - ranked[answer])
        return {name: each / sum(odds.values()) for name, each in odds.items()}
    if attempt.scores.get(_deciding(attempt, case), 0) >= 0.5 or answer in case.gold:
        return {GOLD: 1}
    fixed = fixed_answers(case)
    return {answer: 1} if not fixed or answer in fixed else {}


def _deciding(attempt: Attempt, case: Case) -> str:
    """Return the score that says "right". In an answer with parts, any part may be the error."""
    return "exact" if "exact" in attempt.scores and not kind_of(case).short else "score"


def _are_same(a: str, b: str, case: Case) -> bool:
    kind = kind_of(case)
    if a == b:
        return True
    if kind.coordinates:
        other = Case(item=case.item, kind=case.kind, gold=(b,), frame=case.frame)
        return not any(kind.errors(other)) and kind.scores(a, other).get("score", 0) >= _SAME_PLACE
    return kind.same_answer(a, b, case)


def _open_choices(items: Sequence[Sequence[Shares]]) -> float:
    """An open question is like a choice among as many answers as make wrong ones agree so often."""
    pairs = agreeing = 0
    for votes in items:
        wrong = [max(each, key=each.__getitem__) for each in votes if each and GOLD not in each]
        pairs += math.comb(len(wrong), 2)
        agreeing += sum(a == b for a, b in combinations(wrong, 2))
    return min(_MOST_OPEN_CHOICES, max(4, 1 + (pairs + 10) / (agreeing + 1)))
