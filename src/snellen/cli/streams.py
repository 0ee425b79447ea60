"""Keeps a command running after its output pipe is closed.

A reader such as `head` may close the pipe at any time. The command still finishes its work, and
exits with its usual status.
"""

import io
import os
import sys
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class _Descriptor(io.FileIO):
    """Discards all that is written after a write has failed."""

    def __init__(self, number: int, harmless: type[OSError]) -> None:
        super().__init__(number, "w", closefd=False)
        self._harmless = harmless

    def write(self, data: "ReadableBuffer", /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            _discard(self.fileno())
            if not isinstance(error, self._harmless):
                raise
            return super().write(data)


def ignore_closed_pipes() -> None:
    """Ignore a closed pipe. Other failures to write results, such as a full disk, still raise."""
    sys.stdout = _reopened(sys.stdout, 1, BrokenPipeError)
    sys.stderr = _reopened(sys.stderr, 2, OSError)


def _reopened(stream: TextIO | None, number: int, harmless: type[OSError]) -> TextIO:
    if stream is None:  # It was closed at the start. Keep a new file from taking its number.
        _discard(number)
    elif stream.isatty():
        return stream
    return io.TextIOWrapper(
        io.BufferedWriter(_Descriptor(number, harmless)),
        encoding=stream.encoding if stream else "utf-8",
        errors="backslashreplace",
        line_buffering=number == 2 or getattr(stream, "write_through", False),
    )


def _discard(number: int) -> None:
    if (null := os.open(os.devnull, os.O_WRONLY)) != number:
        os.dup2(null, number)
        os.close(null)
