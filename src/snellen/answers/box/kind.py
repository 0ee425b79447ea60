"""How a box is asked for, read, scored and shown."""

import logging
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from snellen.answers.box.asking import box_format, model_reply
from snellen.answers.box.frames import convention_of, example_size, reply_frame
from snellen.answers.box.misread import misreading
from snellen.answers.kind import AnswerCell, Display, Kind
from snellen.core.box import ABSENT, box_from_text, giou, iou
from snellen.core.call import Reply
from snellen.core.convention import Convention, Frame
from snellen.core.errors import InputError
from snellen.core.item import Case
from snellen.core.protocol import Metric, Protocol, Rubric
from snellen.core.result import MISSING, Attempt, Reading, Result
from snellen.parsing.boxes.reading import read_box
from snellen.parsing.thinking import visible


class BoxKind(Kind):
    description = "The box of one object, or that it is absent, scored by overlap."
    coordinates = True

    def read_gold(self, cell: AnswerCell) -> tuple[str, ...]:
        raise ValueError('a box belongs in a column named "box"')

    def errors(self, case: Case) -> Iterable[str]:
        for gold in case.gold:
            try:
                box_from_text(gold)
            except (TypeError, ValueError):
                yield f'the answer "{gold}" is not a box: write "x1,y1,x2,y2" or "absent"'

    def check_protocol(self, protocol: Protocol) -> None:
        if not any(metric.over == "present" for metric in protocol.metrics):
            raise InputError(
                f"{protocol.benchmark}: the protocol {protocol.name} can't score the data's "
                "boxes. Name the data file itself as the benchmark."
            )
        prompt = protocol.prompt
        if "box_format" not in f"{prompt.choice} {prompt.open} {prompt.box} {protocol.system}":
            logging.getLogger("snellen").warning(
                "the prompt has no {box_format}, so it must say how to write a box"
            )

    def box_format(self, convention: Convention) -> str:
        return box_format(convention)

    def example_reply(self, case: Case, protocol: Protocol) -> str:
        frame, size = case.frame or Frame(), example_size(case)
        return model_reply(box_from_text(case.gold[0]), case.reference, frame.convention, size)

    def read_reply(self, reply: Reply, case: Case, protocol: Protocol) -> Reading:
        frame = reply_frame(case, reply, protocol)
        question, cut_off = case.item.question, reply.finish == "length"
        return visible(reply).read_by(lambda text: read_box(text, question, frame, cut_off=cut_off))

    def scores(self, answer: str | None, case: Case) -> dict[str, float]:
        return box_scores(answer, case)

    def subset(self, case: Case) -> str:
        return "absent" if ABSENT in case.gold else "present"

    def takes(self, rubric: Rubric) -> bool:
        return rubric.items == "described"

    def after_judging(self, attempt: Attempt, case: Case, protocol: Protocol) -> Attempt:
        """With a judge, an object that wasn't found or wasn't described has the grade 0."""
        imported = "rubric" in protocol.unknown and "giou" in attempt.scores
        if not (protocol.judge and (case.reference or imported)) or attempt.status in MISSING:
            return attempt
        grade = attempt.scores.get("grade", 0.0)
        of_found = {"grade_found": grade} if attempt.scores.get("found") else {}
        return replace(attempt, scores={**attempt.scores, "grade": grade, **of_found})

    def display(self, answer: str, case: Case, scores: dict[str, float]) -> Display:
        if (box := box_from_text(answer)) is None:
            return Display(answer)
        return Display(
            text=f"[{', '.join(f'{value:.3f}' for value in box.corners)}]",
            summary=f"GIoU {scores['giou_found']:.2f}" if "giou_found" in scores else "box",
            boxes=(box.corners,),
        )

    def item_score(self, attempt: Attempt, headline: Metric) -> str:
        return "giou" if "giou" in attempt.scores else "score"

    def advice(self, results: Sequence[Result], protocol: Protocol, run_id: str) -> str | None:
        found = misreading(results, protocol)
        if found:
            return found.advice(run_id)
        if results and convention_of(results[0].case, protocol).points:
            return (
                "the model gives points, which have no area, so GIoU and IoU say nothing of it. "
                "Go by centre_inside, or run with --kind point."
            )
        return None


def box_scores(answer: str | None, case: Case) -> dict[str, float]:
    """A box's overlap with the gold one, or whether an absent object is called absent.

    Returns only the scores that apply to the case. `score` says whether the answer is right.
    """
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


def box_results(results: Iterable[Result]) -> list[Result]:
    return [result for result in results if result.case.kind == "box"]
