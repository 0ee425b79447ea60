"""What a parser knows of the question: never the model, and never the gold answer."""

from typing import Literal

from msgspec import Struct

from snellen.core.item import LETTERS


class Asked(Struct, frozen=True, kw_only=True):
    kind: str
    """`choice`, `yes_no`, `number` or `text`."""
    options: tuple[str, ...] = ()
    question: str = ""
    labels: Literal["letters", "digits", "none"] = "letters"
    form: str = "{answer}"
    """The form of reply that the prompt demanded."""
    cut_off: bool = False
    """The token limit ended the reply."""
    keep_tags: bool = False
    """The prompt asked for answer tags, and the parser or the scorer looks for them."""
    with_unit: bool = False
    """The answer is an amount with a unit, a scale or a currency, so the reply's own counts."""

    @property
    def letters(self) -> str:
        return LETTERS[: len(self.options)]
