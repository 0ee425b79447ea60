"""How likely each gold answer is to be wrong, given several models' answers.

The method is Dawid and Skene's (1979): the true answer is hidden, each rater has an accuracy for
each true answer, and EM estimates both. The answer key is one of the raters. Their model takes
raters to be independent, so a model's evidence is discounted by how far it shares others' errors.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

Floats = NDArray[np.float64]

NEAR_COPY = 0.7
"""Models whose errors correlate this much share one vote."""

_KEY_ERROR, _KEY_PRIOR_ITEMS = 0.05, 100
_MODEL_PRIOR_ITEMS = 20
_MOST_ACCURATE = 0.99
_ROUNDS = 20


class Votes(Struct, frozen=True):
    """Each item has candidate answers. The gold answer is the first."""

    shares: Floats
    """By model, item and candidate. A model's shares add up to 1, or to 0 if it didn't answer."""
    labels: NDArray[np.intp]
    """By item and candidate: one number for answers that recur, such as "yes" or "B", and -1
    where the item has no such candidate.
    """
    choices: Floats
    """By item: how many answers a guess would pick from."""


class VoteWeights(Struct, frozen=True):
    of_models: Floats
    """They add up to the number of independent models that these are worth."""
    groups: list[list[int]]
    """Each model is in one group, with its near-copies."""


def model_weights(votes: Votes, identities: Sequence[str]) -> VoteWeights:
    """Runs with one identity are one model, however their answers differ."""
    alike = _error_correlations(votes)
    groups = [
        [n for n, each in enumerate(identities) if each == identity]
        for identity in dict.fromkeys(identities)
    ]
    while True:  # Average linkage.
        members = np.array([np.isin(np.arange(len(alike)), each) / len(each) for each in groups])
        between = members @ alike @ members.T
        np.fill_diagonal(between, 0)
        a, b = sorted(map(int, np.unravel_index(between.argmax(), between.shape)))
        if between[a, b] < NEAR_COPY:
            break
        groups[a] = sorted(groups[a] + groups.pop(b))
    # Kish's design effect: n raters with correlation r are worth n / (1 + (n - 1) r).
    return VoteWeights(1 / (1 + between.sum(axis=1)) @ members, groups)


def _error_correlations(votes: Votes) -> Floats:
    """Correlate "gave this wrong answer" between each two models, on the items both answered."""
    answered = (votes.shares.sum(axis=2) > 0).astype(float)
    wrong = votes.shares[:, :, 1:]
    flat, errors = wrong.reshape(len(wrong), -1), wrong.sum(axis=2)
    both = np.maximum(answered @ answered.T, 1)
    rate = errors @ answered.T / both
    by_chance = rate * rate.T * np.mean(1 / (votes.choices - 1))
    own = (wrong**2).sum(axis=2) @ answered.T / both
    spread = np.maximum(own - rate**2 * np.mean(1 / (votes.choices - 1)), 1e-9)
    found: Floats = np.clip((flat @ flat.T / both - by_chance) / np.sqrt(spread * spread.T), 0, 1)
    return found


def true_answers(votes: Votes, weights: Floats) -> tuple[Floats, Floats]:
    """Return each candidate's probability of being right, and the log odds of the models' votes
    for it against the gold answer.
    """
    exists, labels = votes.labels >= 0, np.maximum(votes.labels, 0)
    others = (votes.choices - 1)[:, None]
    answered = votes.shares.sum(axis=2, keepdims=True)
    truth = np.zeros(labels.shape)
    truth[:, 0] = 1

    def by_label(amounts: Floats) -> Floats:
        return np.bincount(labels.ravel(), amounts.ravel(), labels.max() + 1).astype(float)

    for _ in range(_ROUNDS):
        evidence = np.zeros(labels.shape)
        for shares, took_part, weight in zip(votes.shares, answered, weights, strict=True):
            right, asked = by_label(truth * shares), by_label(truth * took_part)
            overall = (right.sum() + 1) / (asked.sum() + 2)
            if overall <= (took_part[:, 0] / votes.choices).sum() / max(took_part.sum(), 1):
                continue  # No better than a guess.
            accuracy = (right + _MODEL_PRIOR_ITEMS * overall) / (asked + _MODEL_PRIOR_ITEMS)
            hit = np.clip(accuracy, 1 - _MOST_ACCURATE, _MOST_ACCURATE)[labels]
            miss = (1 - hit) / others
            evidence += weight * (shares * np.log(hit) + (took_part - shares) * np.log(miss))
        evidence -= evidence[:, :1]
        gold = labels[:, 0]
        errors = np.bincount(gold, 1 - truth[:, 0]) + _KEY_PRIOR_ITEMS * _KEY_ERROR
        key_error = (errors / (np.bincount(gold) + _KEY_PRIOR_ITEMS))[gold, None]
        prior = np.where(np.arange(labels.shape[1]) == 0, 1 - key_error, key_error / others)
        logs = np.where(exists, np.log(prior) + evidence, -np.inf)
        truth = np.exp(logs - logs.max(axis=1, keepdims=True))
        truth /= truth.sum(axis=1, keepdims=True)
    return truth, evidence
