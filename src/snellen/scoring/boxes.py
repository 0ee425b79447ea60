"""Moved to `snellen.answers.box.frames`."""

from snellen.answers.box.frames import convention_of

__all__ = ["convention_of"]
