"""How a number or a formula is asked for, read, scored and shown."""

from collections.abc import Sequence

from msgspec.structs import replace

from snellen.answers.kind import AnswerCell, Display, Kind
from snellen.answers.math.checker import CPU_SECONDS, require_checker
from snellen.answers.math.equality import TIMED_OUT, formula_scores
from snellen.answers.math.latex import is_formula
from snellen.answers.math.reading import read_formula
from snellen.core.call import Reply
from snellen.core.errors import InputError
from snellen.core.item import LETTERS, Case
from snellen.core.protocol import Protocol
from snellen.core.result import Attempt, Reading, Result
from snellen.core.wording import count
from snellen.parsing import shared
from snellen.parsing.short.matching import guess_kind, matches
from snellen.parsing.thinking import visible


class MathKind(Kind):
    """An item with options is answered by a letter, so that one file may have both sorts."""

    description = "A number or a formula, right if it is mathematically equal to the gold one."
    instruction = "Put your final answer in \\boxed{}."
    choice_instruction = "Put the letter of your final answer in \\boxed{}."

    def read_gold(self, cell: AnswerCell) -> tuple[str, ...]:
        if isinstance(cell.value, dict):
            raise ValueError("the answer is an object. Write a number or a formula.")
        return tuple(map(cell.letter_of, cell.texts)) if cell.item.options else cell.texts

    def dependencies(self, cases: Sequence[Case], protocol: Protocol) -> tuple[str, ...]:
        return (require_checker(),)

    def check_protocol(self, protocol: Protocol) -> None:
        if protocol.method != "generate" or protocol.prompt.labels != "letters":
            raise InputError(
                "the kind math reads written answers, and options by their letters. "
                "For another method or other labels, leave out --kind."
            )

    def example_reply(self, case: Case, protocol: Protocol) -> str:
        return protocol.prompt.answer.replace("{answer}", f"\\boxed{{{case.gold[0].strip('$')}}}")

    def read_reply(self, reply: Reply, case: Case, protocol: Protocol) -> Reading:
        item, cut_off = case.item, reply.finish == "length"
        kind = "choice" if item.options else guess_kind(case.gold)
        if kind in ("choice", "yes_no") or not all(map(is_formula, case.gold)):
            return visible(reply).read_by(
                lambda text: shared.read(
                    text, kind, item.options, cut_off=cut_off, question=item.question
                )
            )
        return formula_in(reply, case)

    def fixed_answers(self, case: Case) -> Sequence[str]:
        return tuple(LETTERS[: len(case.item.options)])

    def scores(self, answer: str | None, case: Case) -> dict[str, float]:
        if answer is None or case.item.options:
            return super().scores(answer, case)
        return formula_scores(answer, case.gold, Protocol())

    def same_answer(self, a: str, b: str, case: Case) -> bool:
        """Go by spelling and plain values: a stored run must open without the checker."""
        same_bars = a.count("|") == b.count("|")  # The rule for text takes |x| for x.
        return a == b or (same_bars and matches(a, b, "text") and matches(b, a, "text"))

    def after_scoring(self, attempt: Attempt, case: Case, protocol: Protocol) -> Attempt:
        """Apply the protocol's tolerances."""
        answer = attempt.reading and attempt.reading.answer
        if not answer or case.item.options:
            return attempt
        return replace(attempt, scores=formula_scores(answer, case.gold, protocol))

    def takes_tolerance(self, case: Case) -> bool:
        return bool(case.gold)

    def display(self, answer: str, case: Case, scores: dict[str, float]) -> Display:
        note = " (took too long to compare)" if scores.get(TIMED_OUT) else ""
        return Display(answer.strip("$") + note)

    def advice(self, results: Sequence[Result], protocol: Protocol, run_id: str) -> str | None:
        return timeout_warning(results)


def formula_in(reply: Reply, case: Case) -> Reading:
    question, cut_off = case.item.question, reply.finish == "length"
    shown = visible(reply).untagged()
    return shown.read_by(lambda text: read_formula(text, question, cut_off=cut_off))


def timeout_warning(results: Sequence[Result]) -> str | None:
    slow = [r.case.item.id for r in results for a in r.attempts if a.scores.get(TIMED_OUT)]
    if not slow:
        return None
    return (
        f"{count(len(slow), 'answer')} took over {CPU_SECONDS:g} s to compare as a formula and "
        f"counted as wrong, such as that to item {slow[0]}"
    )
