"""A reply to a case that asks for a box: how it is read, and its named scores."""

from msgspec.structs import replace

from snellen.core.box import ABSENT, box_from_text, giou, iou
from snellen.core.call import Reply
from snellen.core.convention import Convention, Frame, Size
from snellen.core.errors import BadImage, InputError
from snellen.core.item import Case
from snellen.core.protocol import Protocol
from snellen.core.result import MISSING, Attempt, Reading
from snellen.media.sizes import sent_size, upright_size
from snellen.parsing.boxes.conventions import find_convention
from snellen.parsing.boxes.reading import read_box
from snellen.parsing.thinking import visible


def convention_of(case: Case, protocol: Protocol) -> Convention:
    """The one that the case's replies are read in."""
    asked = (case.frame or Frame()).convention
    overruled = protocol.boxes_read_as not in (None, asked.name) and not asked.cells
    return find_convention(protocol.boxes_read_as or "") if overruled else asked


def size_as_sent(case: Case, reply: Reply) -> Size:
    """Raises `BadImage` if no size is on record and the picture is gone."""
    size = case.frame and case.frame.size
    if not (size or case.item.images):
        raise BadImage(f"item {case.item.id} has no picture")
    return sent_size(size or upright_size(case.item.images[0]), reply.notes)


def box_reading(case: Case, reply: Reply, protocol: Protocol) -> Reading:
    convention = convention_of(case, protocol)
    try:
        frame = Frame(convention, None if convention.scale else size_as_sent(case, reply))
    except BadImage as error:
        raise InputError(f"boxes in pixels need the picture's size: {error}") from None
    question, cut_off = case.item.question, reply.finish == "length"
    return visible(reply).read_by(lambda text: read_box(text, question, frame, cut_off=cut_off))


def with_grades(attempt: Attempt, case: Case, protocol: Protocol) -> Attempt:
    """Once there is a judge, an object that wasn't found or wasn't described has the grade 0."""
    imported = "rubric" in protocol.unknown and "giou" in attempt.scores
    if not (protocol.judge and (case.reference or imported)) or attempt.status in MISSING:
        return attempt
    grade = attempt.scores.get("grade", 0.0)
    of_found = {"grade_found": grade} if attempt.scores.get("found") else {}
    return replace(attempt, scores={**attempt.scores, "grade": grade, **of_found})


def box_scores(answer: str | None, case: Case) -> dict[str, float]:
    """An attempt has only the scores that apply to it. `score` says whether it is right."""
    if case.kind != "box":
        raise InputError(f"the scorer box is for boxes, and item {case.item.id} asks for none")
    gold, box = box_from_text(case.gold[0]), box_from_text(answer or ABSENT)
    if gold is None:
        denied = float(answer == ABSENT)
        return {"score": denied, "hallucination": float(box is not None), "said_absent": denied}
    if box is None:
        return {"score": 0.0, "giou": -1.0, "iou_50": 0.0, "centre_inside": 0.0, "found": 0.0}
    hit = float(iou(box, gold) >= 0.5 - 1e-9)
    return {
        "score": hit,
        "giou": giou(box, gold),
        "giou_found": giou(box, gold),
        "iou_50": hit,
        "centre_inside": float(gold.holds(*box.centre)),
        "found": 1.0,
    }
