"""Finds a token limit that fits, from a server's error about its context or its longest reply."""

import re

from msgspec import Struct

from snellen.core.call import Reply
from snellen.models.hosted.error_body import any_of

FEWEST_TOKENS = 16
"""With less room than this, the prompt counts as too long. The Responses API takes no less."""

_LIMIT = r"max_?(?:completion_?|output_?|new_?)?tokens"
_WINDOW = any_of(
    r"context (?:length|window|size|limit)(?: is only| is| of|:)? \(?(\d+)(?!\d| ?\+)",
    r"context limit: \d+ \+ \d+ > (\d+)",  # Anthropic
    r"max_model_len=(?:max_total_tokens=)?(\d+)",  # vLLM
    r"maximum model length of (\d+)",
    r"supports at most (\d+) completion tokens",  # OpenAI, SGLang
    r"(\d+), which is the maximum allowed number of output tokens",  # Anthropic
    rf"{_LIMIT}\W+(?:must|should) be (?:<=|less than or equal to|at most) \W?(\d+)",  # TGI, Groq
    r"tokens you requested exceeds the model limit of (\d+)",  # Bedrock
    rf"range of {_LIMIT} (?:is|should be) \[1, ?(\d+)\]",
)
_PROMPT = any_of(
    r"(?:has|contains|passed)(?: at least)? (\d+) input tokens",  # vLLM
    r"\((\d+) in (?:the messages|your prompt)",  # OpenAI, older vLLM
    r"(\d+) tokens from the input",  # SGLang
    r"context limit: (\d+) \+",  # Anthropic
    r"given: (\d+) `inputs`",  # TGI
    # The rest are errors about a prompt that is too long by itself.
    r"(?:input|request|prompt)(?: length)? \((?:length )?(\d+)",
    r"(?:resulted in|request has) (\d+)",
)
_TOTAL_AND_REPLY = re.compile(r"requested (?:about )?(\d+) tokens \(.*?(\d+) in the (?:out|comp)")
_ASKED_FOR_OUTPUT = any_of(r"requested [1-9]\d* output tokens", rf"{_LIMIT}` must be")


class Overflow(Struct, frozen=True):
    window: int
    """The size of the context, or of the longest reply."""
    prompt: int | None
    blames_limit: bool

    def next_limit(self, rejected: int) -> int | None:
        """The limit to try after `rejected`. Returns None if a lower one can't help."""
        if self.prompt is None:
            if self.window < rejected:
                limit = self.window
            elif self.window == rejected or self.blames_limit:
                limit = rejected // 2
            else:
                return None
        elif self.prompt + rejected == self.window + 1:
            # Some vLLM versions stop counting at the first token too many: the prompt is longer.
            limit = rejected // 2
        else:
            # Some SGLang versions also reject a request that fills the context exactly.
            room = self.window - self.prompt
            limit = room - 1 if room == rejected else room
        return limit if FEWEST_TOKENS <= limit < rejected else None

    def unused_limit(self, reply: Reply, tried: int, rejected: int) -> int | None:
        """The exact limit that fits, if `reply` was cut off by a lower one that was a guess."""
        if reply.finish != "length" or not (reply.usage and reply.usage.input_tokens):
            return None
        room = self.window - reply.usage.input_tokens
        return room if tried == rejected // 2 and tried < room < rejected else None


def overflow_in(text: str) -> Overflow | None:
    """The sizes that an error states. Returns None if it states no limit."""
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    if (window := _number(_WINDOW, text)) is None:
        return None
    # The total also counts images and tools, which OpenRouter lists apart from the text.
    both = _TOTAL_AND_REPLY.search(text)
    prompt = int(both[1]) - int(both[2]) if both else _number(_PROMPT, text)
    return Overflow(window, prompt, bool(_ASKED_FOR_OUTPUT.search(text)))


def _number(pattern: re.Pattern[str], text: str) -> int | None:
    found = pattern.search(text)
    return int(found[found.lastindex]) if found and found.lastindex else None
