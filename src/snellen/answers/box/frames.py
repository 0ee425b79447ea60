"""The convention and picture size in which a reply's coordinates are read."""

from snellen.core.call import Reply
from snellen.core.convention import Convention, Frame, Size
from snellen.core.errors import BadImage, InputError
from snellen.core.item import Case
from snellen.core.protocol import Protocol
from snellen.media.sizes import sent_size, upright_size
from snellen.parsing.boxes.conventions import find_convention


def convention_of(case: Case, protocol: Protocol) -> Convention:
    """Return the convention that the model was asked in, unless the protocol overrules it."""
    asked = (case.frame or Frame()).convention
    overruled = protocol.boxes_read_as not in (None, asked.name) and not asked.cells
    return find_convention(protocol.boxes_read_as or "") if overruled else asked


def size_as_sent(case: Case, reply: Reply) -> Size:
    """Raises `BadImage` if no size is on record and the picture is gone."""
    size = case.frame and case.frame.size
    if not (size or case.item.images):
        raise BadImage(f"item {case.item.id} has no picture")
    return sent_size(size or upright_size(case.item.images[0]), reply.notes)


def example_size(case: Case) -> Size | None:
    """Return the size of a few-shot example's picture, after any treatment."""
    frame = case.frame or Frame()
    if frame.convention.scale:
        return frame.size
    return next(map(upright_size, case.item.images), frame.size)


def reply_frame(case: Case, reply: Reply, protocol: Protocol) -> Frame:
    convention = convention_of(case, protocol)
    try:
        return Frame(convention, None if convention.scale else size_as_sent(case, reply))
    except BadImage as error:
        raise InputError(f"boxes in pixels need the picture's size: {error}") from None
