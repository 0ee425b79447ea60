"""Tools through a chat template, with a real processor and network."""

import pytest
from msgspec.structs import replace

from snellen.core.call import Message
from snellen.core.tools import Tool, ToolResult
from tests.models.hf.test_chat import exchange
from tests.support import tiny_models as tiny
from tests.support.tiny_models import asking, noise

REQUEST = asking(noise(1), "Hi", tools=(Tool("zoom", "Closer.", {}),), max_tokens=80)
CALL = '<tool_call>{"name": "zoom", "arguments": {"bbox": [1]}}</tool_call>'
TEXT_RESULTS = "{% if m.role == 'tool' %}{{ m.content }}{% else %}PARTS{% endif %}"


def template(content="PARTS", call="<tool_call>{{ c.function | tojson }}</tool_call>"):
    return (
        "{% for t in tools or [] %}{{ t.function.description }}{% endfor %}"
        "{% for m in messages %}<turn>{{ m.role }}: "
        + content.replace("PARTS", tiny.PARTS.replace("PICTURE", "<image>"))
        + "{% for c in m.tool_calls %}" + call + "{% endfor %}<end>{% endfor %}"
        "{% if add_generation_prompt %}<turn>assistant:{% endif %}"
    )  # fmt: skip


@pytest.mark.parametrize(
    ("own", "result"),
    [
        (template(), "tool: Here.[]"),
        (template(TEXT_RESULTS), "tool: Here.<end><turn>user: []"),
    ],
)
def test_a_template_with_tools_writes_the_call_and_its_result(own, result):
    prompt, reply = exchange(tiny.llava, REQUEST, own, writes=f"So.{CALL}<end>")
    assert prompt == "Closer.<turn>user: []Hi<end><turn>assistant:"
    (call,) = reply.tool_calls
    turns = (
        Message("assistant", (reply.text_with_calls,), verbatim=reply.verbatim),
        Message("user", ("Here.", noise(2)), result=ToolResult(call)),
    )
    request = replace(REQUEST, messages=REQUEST.messages + turns, max_tokens=1)
    prompt, _ = exchange(tiny.llava, request, own)
    assert prompt.endswith(f"assistant: So.{CALL}<end><turn>{result}<end><turn>assistant:")


@pytest.mark.parametrize("own", ["own", template(call="run {{ c.function.name }}")])
def test_a_template_without_readable_calls_gets_the_text_form(own):
    prompt, reply = exchange(tiny.llava, replace(REQUEST, max_tokens=1), own)
    assert "user: []You can call these tools" in prompt
    assert reply.notes[0].startswith("tools in the text form")
