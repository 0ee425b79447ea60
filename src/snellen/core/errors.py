"""Errors for bad input, for one failed call, and for a model that can't go on."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from snellen.core.call import Usage


class InputError(Exception):
    """Something that the user must fix. The message says what, where and what to do."""


class CallFailed(Exception):
    """One request got no reply. Its item is `failed`, and other items go on.

    `usage` is what this one try was billed for, if the server said so.
    """

    def __init__(
        self,
        message: str,
        *,
        retry: bool = False,
        retry_after: float | None = None,
        rate_limited: bool = False,
        usage: "Usage | None" = None,
    ) -> None:
        super().__init__(message)
        self.retry = retry
        self.retry_after = retry_after
        self.rate_limited = rate_limited
        self.usage = usage


class BadImage(CallFailed):
    """An image that can't be read or decoded."""


class ModelStopped(Exception):
    """No further request to this model can succeed: a bad key, spent credit, a dead server.

    `usage` is what the try that showed this was billed for, if the server said so.
    """

    def __init__(self, *args: object, usage: "Usage | None" = None) -> None:
        super().__init__(*args)
        self.usage = usage


def unknown_name(what: str, name: str, known: Iterable[str]) -> InputError:
    """Return the error for a name that isn't in `known`, suggesting a close match."""
    names = sorted(known)
    near = get_close_matches(name.lower(), names, n=1)
    advice = f'Did you mean "{near[0]}"?' if near else f"Choose from: {', '.join(names)}."
    return InputError(f'unknown {what} "{name}". {advice}')
