"""Estimates how fast replies come, from the times at which they came."""

from bisect import bisect_right
from collections.abc import Sequence

_SECONDS_OF_A_BURST = 0.25
"""A batch's replies come within this time, and count only once all of them are in."""


def reply_rate(arrivals: Sequence[float], now: float) -> float | None:
    """Return replies a second, or None if it is too early to say. Times count from the start.

    The first reply shows neither how many calls were in flight with it, nor how much of the wait
    was warm-up. So there is no estimate until as long again has passed, and it then rests on the
    later half of the time.
    """
    count = bisect_right(arrivals, now - _SECONDS_OF_A_BURST)
    if not count or now < 2 * arrivals[0]:
        return None
    last = arrivals[count - 1]
    earlier = bisect_right(arrivals, last / 2, hi=count - 1)
    since = arrivals[earlier - 1] if earlier else 0.0
    # A long silence slows the estimate down too.
    return (count - earlier) / max(last - since, now - last)
