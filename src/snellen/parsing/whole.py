"""A free-form reply as a whole, which is what a judge grades."""

from snellen.core.result import Reading
from snellen.parsing import shared
from snellen.parsing.asked import Asked


def whole(reply: str, asked: Asked) -> Reading:
    """The whole reply, unless it declines."""
    short = shared.read_visible(reply, "text", cut_off=asked.cut_off)
    text = reply.strip()
    return Reading(text, "whole-reply") if text and not short.refusal else short
