"""Questions about labelled numbers, shared by charts, tables and signs."""

from collections.abc import Sequence

from msgspec import Struct

from snellen.benchmarks.builtin.eyechart.puzzle import OPTIONS, as_options


class LabelledValues(Struct, frozen=True):
    values: dict[str, int]
    options: tuple[str, ...]
    subject: str = ""
    """The label or number that the question names, if it names one."""


def arrange(task: str, labels: Sequence[str], numbers: Sequence[int], right: int) -> LabelledValues:
    """Give each label a number so that option `right` answers the task.

    Labels and numbers come distinct and in random order; the first four of one are the options.
    """
    values = list(numbers)

    def give(index: int, number: int) -> None:
        values[values.index(number)], values[index] = values[index], number

    options, subject = as_options(labels), ""
    match task:
        case "value":  # What is the subject's number?
            options, subject = as_options(numbers), labels[0]
            give(0, numbers[right])
        case "label":  # Whose number is the subject?
            subject = str(numbers[0])
            give(right, numbers[0])
        case "largest":
            give(right, max(numbers))
        case "smallest":
            give(right, min(numbers))
        case "compare":  # Which one exceeds the subject, a fifth label?
            subject = labels[OPTIONS]
            give(right, max(numbers))
            give(OPTIONS, sorted(numbers)[-2])
        case _:
            raise ValueError(task)
    return LabelledValues(dict(zip(labels, values, strict=True)), options, subject)
