"""Tools that a request offers, and a model's calls to them."""

from typing import Any

from msgspec import Struct


class Tool(Struct, frozen=True):
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON Schema for the arguments."""


class ToolCall(Struct, frozen=True, omit_defaults=True):
    name: str
    """Empty if the call can't be read."""
    arguments: str
    """JSON, if the model wrote it well."""
    id: str = ""

    @property
    def text(self) -> str:
        """The call in the text form."""
        named = f'{{"name": "{self.name}", "arguments": {self.arguments}}}'
        return f"<tool_call>{named if self.name else self.arguments}</tool_call>"


class ToolResult(Struct, frozen=True, omit_defaults=True):
    """Marks a message as the answer to a call."""

    call: ToolCall
    is_error: bool = False
