"""What an API's error means: try again, fail the item, or stop the model."""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from snellen.core.call import Reply, Usage
from snellen.core.errors import CallFailed, ModelStopped


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


# Each is looked for in all of an error's texts: its message, type, code and details, a line each.
_NO_CREDIT = _any_of(
    "insufficient_quota",
    "billing_(not_active|hard_limit|error)",
    "credit.balance",
    "spend_limit",
)
_BAD_KEY = _any_of("api.key.(invalid|not.valid|expired)", "(invalid|incorrect).api.key")
_BLOCKED = _any_of("content.(filter|policy|management)", "moderation", "invalid_prompt", "flagged")
_TOO_LONG = _any_of(
    "context.(length|window|size|limit)",
    "(prompt|input).{0,40}too long",
    "input token count",
    "maximum model length",
)
_TOO_LARGE = _any_of(
    "(image|file|request|payload|body).{0,80}(too.(large|big)|exceed)",
    "(too.(large|big)|exceed).{0,80}(image|pixels|patches)",
)
_OF_PIXELS = _any_of("dimension", "pixel", "patches", "resolution")
_NO_MODEL = _any_of(
    "model_not_found",
    "(unknown|invalid|not a valid|no such) model",
    r"model\W+(\S+\s+)?(does not exist|(is |was )?not found)",
    "server is pinned to",
)
_UNFIT = _any_of(
    "(unsupported|unknown)_(parameter|value)",
    "unrecognized request argument",
    "failed_precondition",
    "not a multimodal model",
    "image.{0,30}(only supported by|input is not supported)",
    "not support (image input|images|vision)",
)
_NAMED_STATUS = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
}
_GOOGLE_STATUS = {3: 400, 5: 404, 7: 403, 8: 429, 9: 400, 16: 401}
_MEND = {
    "temperature": "Add temperature=none to the model.",
    "max_tokens": "Change --max-tokens; or, for max_completion_tokens, add server=openai.",
    "max_completion_tokens": "Change --max-tokens; or, for max_tokens, name the server=.",
    "maxOutputTokens": "Change --max-tokens.",
    "thinking": "Change or remove thinking=. A budget is 1024 or more, and below --max-tokens.",
    "logprobs": "It gives no letter probabilities: use --method generate.",
    "top_logprobs": "It gives no letter probabilities: use --method generate.",
    "prompt_logprobs": "It can't rank: use --method generate.",
}


class Blocked(CallFailed):
    """The provider declined the request. That is a reply: a refusal."""

    @property
    def reply(self) -> Reply:
        # An error that states no usage is free. With None, a run's cost would be unknown.
        return Reply(finish="refused", usage=self.usage or Usage(), notes=(f"blocked: {self}",))


class TooLarge(CallFailed):
    """The request may pass with lighter images or, if `in_pixels`, with smaller ones."""

    def __init__(self, message: str, *, in_pixels: bool, max_side: int | None) -> None:
        super().__init__(message)
        self.in_pixels = in_pixels
        self.max_side = max_side


def classify(
    status: int | None,
    error: Any,
    headers: Mapping[str, str],
    sent: Mapping[str, Any],
    *,
    hide: Callable[[str], str],
    key_advice: str,
) -> CallFailed | ModelStopped:
    """`error` is the decoded body. Inside a 200 or a batch's results it has no `status`."""
    leaves = list(_leaves(error))
    fields = dict(reversed(leaves))
    words = "\n".join(value[:2000] for _, value in leaves if isinstance(value, str))
    status = status or _status_within(leaves)
    text = next((fields[n] for n in ("message", "msg", "detail", "error") if n in fields), words)
    said = f"HTTP {status}: {' '.join(hide(str(text)).split())[:300]}".rstrip(".: ")
    should_retry = headers.get("x-should-retry")

    if status == 402 or (status < 500 and _NO_CREDIT.search(words)):
        return ModelStopped(f"out of credit ({said}). Add credit, then run the same command again.")
    if status == 401 or (status < 500 and _BAD_KEY.search(words)):
        return ModelStopped(f"not authorised ({said}). {key_advice}")
    if status == 429 and "request too large" in words.lower():
        return CallFailed(said)  # It alone is above the account's tokens a minute.
    if should_retry == "true" or status in (408, 409, 429) or status >= 500:
        return CallFailed(
            said,
            retry=should_retry != "false",
            retry_after=_retry_after(headers, fields),
            rate_limited=status in (429, 529),
        )
    # A page that isn't JSON comes from a firewall on the way, and says nothing of the model.
    if not isinstance(error, str) and _BLOCKED.search(words):
        return Blocked(said)
    if status == 403:
        return ModelStopped(f"access denied ({said}). {key_advice}")
    if status in (404, 405) or _NO_MODEL.search(words):
        return ModelStopped(f"no such model or route ({said}). Check the name and base_url.")
    return _bad_request(status, said, words, fields, sent)


def _bad_request(
    status: int, said: str, words: str, fields: dict[str, Any], sent: Mapping[str, Any]
) -> CallFailed | ModelStopped:
    if _TOO_LONG.search(words):
        return CallFailed(said)
    if status != 413 and (name := _rejected_parameter(words, sent)):
        mend = _MEND.get(name, "Change or remove the model option that sets it.")
        return ModelStopped(f'the parameter "{name}" was rejected ({said}). {mend}')
    if status == 413 or _TOO_LARGE.search(words):
        side = fields.get("max_side_length_pixels")
        in_pixels = bool(_OF_PIXELS.search(words))
        return TooLarge(said, in_pixels=in_pixels, max_side=side if isinstance(side, int) else None)
    if _UNFIT.search(words):
        return ModelStopped(f"it can't take these requests ({said}). Check its name and options.")
    return CallFailed(said)


def _rejected_parameter(words: str, sent: Mapping[str, Any]) -> str | None:
    """The parameter that the error names first, in snake or camel case."""
    flat = words.lower().replace("_", "")
    places = {
        name: found.start()
        for name in _names(sent) - {"model", "type", "stream"}
        if (found := re.search(rf"\b{re.escape(name.lower().replace('_', ''))}\b", flat))
    }
    return min(places, key=places.__getitem__, default=None)


def _names(parameters: Mapping[str, Any]) -> set[str]:
    inner = (_names(value) for value in parameters.values() if isinstance(value, dict))
    return set(parameters).union(*inner) - {"generationConfig"}


def _leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Every plain value with its field's name: each server nests its errors in its own way."""
    if isinstance(value, dict):
        for inner_name, inner in value.items():
            if inner_name != "input":  # a validator's copy of the request
                yield from _leaves(inner, inner_name)
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, name)
    elif value is not None:
        yield name, value


def _status_within(leaves: list[tuple[str, Any]]) -> int:
    for wanted in ("code", "status", "type"):
        for value in (value for name, value in leaves if name == wanted):
            if str(value).isdecimal() and 400 <= int(value) < 600:
                return int(value)
            if status := _NAMED_STATUS.get(value) or _GOOGLE_STATUS.get(value):
                return status
    return 500


def _retry_after(headers: Mapping[str, str], fields: dict[str, Any]) -> float | None:
    after = headers.get("retry-after", "")
    for text, unit in (
        (headers.get("retry-after-ms", ""), 0.001),
        (after, 1),
        (str(fields.get("retryDelay", "")).removesuffix("s"), 1),
    ):
        if re.fullmatch(r"\d+(\.\d*)?", text):
            return float(text) * unit
    date = parsedate_tz(after)
    return max(0.0, mktime_tz(date) - time.time()) if date else None
