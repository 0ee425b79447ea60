"""A check on the convention that points were read in. It warns, and never changes a score."""

from collections.abc import Sequence
from contextlib import suppress
from statistics import fmean

from snellen.answers.box.frames import convention_of, size_as_sent
from snellen.answers.box.misread import MIN_BOXES, Misreading, candidates
from snellen.answers.point.reading import place_of, written_point
from snellen.answers.point.targets import Place, contains, outline_of
from snellen.core.convention import Convention, Frame, Size
from snellen.core.errors import BadImage
from snellen.core.protocol import Protocol
from snellen.core.result import Result
from snellen.parsing.boxes.coordinates import Written
from snellen.parsing.boxes.reading import is_empty
from snellen.parsing.prose.reply import prepare
from snellen.parsing.thinking import visible

_MIN_GAIN = 0.3


def point_misreading(results: Sequence[Result], protocol: Protocol) -> Misreading | None:
    """Find a convention in which far more of the points would hit."""
    if not results or protocol.grid:
        return None
    used = convention_of(results[0].case, protocol)
    points = [found for result in results if (found := _written_and_target(result, used))]
    if len(points) < MIN_BOXES:
        return None

    def hits(convention: Convention) -> float:
        return fmean(
            contains(target, place_of(written, Frame(convention, size)))
            for written, size, target in points
        )

    fits = {other.name: hits(other) for other in candidates(used)}
    better, value = max(fits, key=fits.__getitem__), hits(used)
    if fits[better] < max(2 * value, value + _MIN_GAIN):
        return None
    return Misreading(
        used=used.name, better=better, measure="share of hits", value=value, would_be=fits[better]
    )


def _written_and_target(
    result: Result, used: Convention
) -> tuple[Written, Size, list[Place]] | None:
    call, target = result.shown.call, outline_of(result.case.gold[0]) if result.case.gold else []
    if not (target and call and call.reply):
        return None
    text = prepare(visible(call.reply).text).text
    written = written_point(text, used, cut_off=call.reply.finish == "length")
    if written and not is_empty(written):
        with suppress(BadImage):
            return written, size_as_sent(result.case, call.reply), target
    return None
