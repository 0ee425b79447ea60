"""How much of a model's probability the option labels held under `letter-probs`."""

import math
from collections.abc import Sequence
from statistics import median

from msgspec import Struct

from snellen.core.call import Likelihood
from snellen.core.protocol import Protocol
from snellen.core.result import Result

# Below this, the reply is more likely to start with something other than a label.
_LOW = 0.5


class LabelMass(Struct, frozen=True):
    median: float
    """Over the calls, of the probability that the reply starts with any of the labels."""
    low: int
    """The number of calls in which that probability is below one half."""
    calls: int


def label_mass(results: Sequence[Result], protocol: Protocol) -> LabelMass | None:
    """Return None for other methods, and if no call has likelihoods."""
    if protocol.method != "letter-probs":
        return None
    replies = {a.key: a.call.reply for r in results for a in r.attempts if a.call}.values()
    masses = [_mass(reply.likelihoods) for reply in replies if reply and reply.likelihoods]
    if not masses:
        return None
    return LabelMass(median(masses), sum(mass < _LOW for mass in masses), len(masses))


def label_mass_lines(mass: LabelMass | None) -> list[str]:
    """Return the figure, followed by a warning if the median is low."""
    if mass is None:
        return []
    lines = [f"the labels hold a median probability of {mass.median:.2g} together"]
    if mass.median < _LOW:
        lines.append(
            f"Warning: in {mass.low:,} of {mass.calls:,} calls the reply would probably not start "
            "with a label, so this score may not reflect the model's answers. "
            "Compare it with --method generate."
        )
    return lines


def _mass(likelihoods: Sequence[Likelihood]) -> float:
    """A label outside an API's top tokens counts as 0."""
    known = (each.logprob for each in likelihoods if each.logprob is not None)
    return min(1.0, sum((math.exp(min(logprob, 0.0)) for logprob in known), 0.0))
