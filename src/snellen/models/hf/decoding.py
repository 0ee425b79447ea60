"""Settings that change how the next token is chosen."""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import asdict


class Decoding(Struct, frozen=True, kw_only=True):
    """Each default leaves the logits as they are."""

    repetition_penalty: Annotated[float, Meta(gt=0, le=100)] = 1.0
    presence_penalty: Annotated[float, Meta(ge=-100, le=100)] = 0.0
    no_repeat_ngram_size: Annotated[int, Meta(ge=0)] = 0
    top_k: Annotated[int, Meta(ge=0)] = 0
    top_p: Annotated[float, Meta(gt=0, le=1)] = 1.0
    min_p: Annotated[float, Meta(ge=0, le=1)] = 0.0

    def given(self) -> dict[str, float]:
        """Return the settings that differ from their defaults."""
        defaults = asdict(Decoding())
        return {name: value for name, value in asdict(self).items() if value != defaults[name]}

    def split(self, temperature: float) -> tuple[dict[str, float], dict[str, float]]:
        """Return the given settings that apply at this temperature, and those that don't."""
        given = self.given()
        for_sampling = () if temperature > 0 else ("top_k", "top_p", "min_p")
        unused = {name: given.pop(name) for name in for_sampling if name in given}
        return given, unused
