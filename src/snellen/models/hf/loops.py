"""Detects a reply that only repeats itself."""

import numpy as np

LEAST_REPEATS = 4


class LoopDetector:
    """Finds when the last `window` tokens are one passage, repeated at least four times."""

    def __init__(self, window: int) -> None:
        self._window = window
        self._periods = np.arange(1, window // LEAST_REPEATS + 1)
        self._recent = np.full(len(self._periods), -1)
        """The last tokens, newest first."""
        self._matched = np.zeros_like(self._periods)
        """For each period, how many tokens in a row equal the one that far before them."""

    def add(self, token: int) -> int:
        """Return the repeated passage's length if this token completes a loop, and else 0."""
        self._matched = (self._matched + 1) * (self._recent == token)
        self._recent[1:] = self._recent[:-1]
        self._recent[0] = token
        looping = self._periods[self._matched + self._periods >= self._window]
        return int(looping[0]) if len(looping) else 0
