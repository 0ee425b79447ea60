"""Multiple choice. The gold answers are the letters of the right options."""

from collections.abc import Iterable, Sequence

from snellen.answers.kind import AnswerCell
from snellen.answers.short import ShortAnswer
from snellen.core.item import LETTERS, Case
from snellen.core.protocol import Protocol


class Choice(ShortAnswer):
    description = "One of the item's options, scored by accuracy."
    priority = -1

    def recognises(self, cell: AnswerCell) -> bool:
        return bool(cell.item.options)

    def read_gold(self, cell: AnswerCell) -> tuple[str, ...]:
        if not cell.item.options:
            raise ValueError("the kind is choice, but it has no options")
        return tuple(dict.fromkeys(map(cell.letter_of, super().read_gold(cell))))

    def errors(self, case: Case) -> Iterable[str]:
        letters = tuple(LETTERS[: len(case.item.options)])
        if not letters:
            return ["the kind is choice, but it has no options"]
        unknown = (gold for gold in case.gold if gold.strip().upper() not in letters)
        return (f'the answer "{gold}" is not one of A-{letters[-1]}' for gold in unknown)

    def warnings(self, case: Case) -> Iterable[str]:
        return ()

    def fixed_answers(self, case: Case) -> Sequence[str]:
        return tuple(LETTERS[: len(case.item.options)])

    def example_reply(self, case: Case, protocol: Protocol) -> str:
        prompt, position = protocol.prompt, LETTERS.index(case.gold[0])
        forms = {
            "letters": case.gold[0],
            "digits": str(position + 1),
            "none": case.item.options[position],
        }
        return prompt.answer.replace("{answer}", forms[prompt.labels])
