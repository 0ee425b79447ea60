"""The options that every hosted model takes."""

from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from snellen.core.errors import InputError, unknown_name
from snellen.core.model import ModelSpec
from snellen.core.pace import Pace

Positive = Annotated[float, Meta(gt=0, le=1e12)]
NotNegative = Annotated[float, Meta(ge=0, le=1e12)]
Count = Annotated[int, Meta(gt=0)]

_CHANGE_NO_REPLY = {
    *("base_url", "api_key_env", "headers", "server", "timeout", "retries", "rpm", "tpm"),
    *("input_price", "output_price", "max_images"),
}
_NOT_IN_EXTRA_BODY = {"messages", "contents", "stream"}
_TOKEN_LIMITS = {"max_tokens", "max_completion_tokens", "maxOutputTokens"}
_ONE_LIMIT = "the token limit is the same for every model. Set it with --max-tokens."
ACCESS_OPTIONS = ("base_url", "api_key_env", "headers")
"""They decide which key is sent, and where."""


class HostedOptions(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str | int | float | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    headers: dict[str, str | int] = {}
    timeout: Positive | None = None
    retries: Annotated[int, Meta(ge=0, le=1000)] = Pace().retries
    rpm: Positive | None = None
    tpm: Positive | None = None
    input_price: NotNegative | None = None
    output_price: NotNegative | None = None
    max_images: Count | None = None

    temperature: NotNegative | Literal["none"] | None = None
    max_image_bytes: Count | None = None
    max_image_side: Count | None = None
    max_image_pixels: Count | None = None
    tools: Literal["native", "text"] | None = None
    extra_body: dict[str, Any] = {}

    def reply_changing(self) -> dict[str, Any]:
        """The options given that belong to the model's identity and label."""
        given = msgspec.to_builtins(self, order="sorted")
        return {name: value for name, value in given.items() if name not in _CHANGE_NO_REPLY}


O = TypeVar("O", bound=HostedOptions)  # noqa: E741


def read_options(spec: ModelSpec, kind: type[O]) -> O:
    """Raises `InputError`, which repeats no text that could be a secret."""
    if "=" in spec.name:  # The name goes into every record, and the option may hold a key.
        raise InputError(f"{spec.provider}: put a comma, and nothing else, before each option")
    model = f"{spec.provider}:{spec.name}"
    given = {name: value for name, value in spec.options.items() if name != "batch_size"}
    for name in given:
        if name not in kind.__struct_fields__:
            raise InputError(f"{model}: {_unknown(name, kind)}")
    if given.get("temperature", 0) is None:
        given["temperature"] = "none"
    try:
        options = msgspec.convert(given, kind)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        raise InputError(f"{model}: option {place.rstrip('`')}: {problem}") from None
    if (options.input_price is None) != (options.output_price is None):
        raise InputError(f"{model}: give both input_price and output_price, or neither")
    if taken := sorted(options.extra_body.keys() & _NOT_IN_EXTRA_BODY):
        raise InputError(f'{model}: remove "{taken[0]}" from extra_body: Snellen sets it')
    config = options.extra_body.get("generationConfig")
    if _TOKEN_LIMITS & {*options.extra_body, *(config if isinstance(config, dict) else ())}:
        raise InputError(f"{model}: extra_body: {_ONE_LIMIT}")
    return options


def _unknown(name: str, kind: type[HostedOptions]) -> str:
    if name == "api_key":
        return (
            "a key is never given as an option. "
            "Put it in an environment variable, and name that with api_key_env=NAME."
        )
    if name in _TOKEN_LIMITS:
        return _ONE_LIMIT
    advice = f'Other parameters of the API go in extra_body={{"{name}": ...}}.'
    return f"{unknown_name('option', name, kind.__struct_fields__)} {advice}"
