"""Ranks the items whose gold answer is likely wrong."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
from msgspec import Struct

from snellen.core.item import Case
from snellen.planning.corrections import is_rotation_of
from snellen.stats.label_errors import Floats, Votes, true_answers

_DISPUTE_ODDS = 2.0
"""How much one independent model's disputing the key multiplies the odds. This is assumed."""


class Suspect(Struct, frozen=True, kw_only=True):
    id: str
    gold: tuple[str, ...]
    suggested: str | None
    """The other answer that the evidence favours. None if no model gave one."""
    probability: float
    """That the gold answer is wrong, by the method. It ranks items, and is not calibrated."""
    for_suggested: int
    for_gold: int
    """How many runs gave that answer."""
    disputed_by: int
    """How many runs' reflections dispute the key."""
    flagged: bool
    question: str


def rank_suspects(
    cases: Mapping[str, Case],
    votes: Votes,
    candidates: Sequence[Sequence[str]],
    weights: Floats,
    disputed: Sequence[Collection[str]],
    flagged: Collection[str],
) -> dict[str, Suspect]:
    """Return the suspects by their keys in `cases`: flagged ones first, then the likeliest.

    An item is a suspect if the votes favour another answer, by weight or by count, or if a person
    or a model objects.
    """
    truth, evidence = true_answers(votes, weights)
    picks = np.where(votes.shares.sum(axis=2) > 0, votes.shares.argmax(axis=2), -1)
    found = []
    for at, (key, case) in enumerate(cases.items()):
        objecting = np.array([key in each for each in disputed])
        picked = [n for n in range(1, len(candidates[at])) if (picks[:, at] == n).any()]
        best = max(picked, key=truth[at].__getitem__, default=None)
        for_best, for_gold = (int((picks[:, at] == each).sum()) for each in (best, 0))
        favoured = best and (evidence[at, best] > 0 or for_best > for_gold)
        if not (favoured or key in flagged or objecting.any()):
            continue
        against = truth[at, 1:].sum() * _DISPUTE_ODDS ** weights[objecting].sum()
        suspect = Suspect(
            id=case.item.id,
            gold=case.gold,
            suggested=candidates[at][best] if best else None,
            probability=round(float(against / (against + truth[at, 0])), 6),
            for_suggested=for_best,
            for_gold=for_gold,
            disputed_by=int(objecting.sum()),
            flagged=key in flagged,
            question=case.item.question,
        )
        found.append((not suspect.flagged, truth[at, 0] / max(against, 1e-300), at, key, suspect))
    return dict(_without_rotations([entry[3:] for entry in sorted(found)], cases))


def _without_rotations(
    ranked: Sequence[tuple[str, Suspect]], cases: Mapping[str, Case]
) -> Iterator[tuple[str, Suspect]]:
    """A correction holds for all rotations of a question, so one of them is enough."""
    listed: dict[str, list[Case]] = {}
    for key, suspect in ranked:
        case = cases[key]
        earlier = listed.setdefault(case.item.unit, []) if case.item.unit else []
        if not any(is_rotation_of(case, other) for other in earlier):
            earlier.append(case)
            yield key, suspect
